// Show the sample that the address names. A sample is unpacked and drawn when first opened.

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

const sections = [...document.querySelectorAll("body > section")];
const wanted = () => sections.find((one) => `#${one.id}` === location.hash) ?? sections[0];

async function show() {
  const section = wanted();
  if (section.dataset.packed) {
    const html = await unpack(section.dataset.packed);
    if (section.dataset.packed) section.innerHTML = html;
    delete section.dataset.packed;
    if (section !== wanted()) return;
  }
  for (const other of sections) other.hidden = other !== section;
  const nav = document.querySelector("nav");
  if (nav) nav.hidden = section === sections[0];
  const viewer = section.querySelector(".viewer");
  if (viewer) viewer.tree ??= new TreeViewer(viewer);
}

document.querySelector("#filter")?.addEventListener("input", ({ target }) => {
  for (const row of document.querySelectorAll("#overview tbody tr")) {
    row.hidden = !row.querySelector("a").textContent.toLowerCase().includes(target.value.toLowerCase());
  }
});
addEventListener("hashchange", () => show().then(() => scrollTo(0, 0)));
show();
