// Show the sample that the address names, and serve its links. A sample is unpacked and drawn
// when first opened.

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

function save(download, blob) {
  html("a", { download, href: URL.createObjectURL(blob) }).click();
}

const sections = [...document.querySelectorAll("body > section")];
const target = () => document.getElementById(location.hash.slice(1));
const wanted = () => target()?.closest("section") ?? sections[0];

async function show() {
  const section = wanted();
  if (section.dataset.packed) {
    const content = await unpack(section.dataset.packed).text();
    if (section.dataset.packed) section.querySelector("article").innerHTML = content;
    delete section.dataset.packed;
    if (section !== wanted()) return;
  }
  const opened = !section.classList.contains("open");
  for (const other of sections) other.classList.toggle("open", other === section);
  const viewer = section.querySelector(".viewer");
  if (viewer) viewer.tree ??= new TreeViewer(viewer);
  if (opened) (target() ?? section).scrollIntoView();
}

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  const { taxon, column, tree, copy, file, packed, picture } = link.dataset;
  const viewer = link.closest("section")?.querySelector(".viewer")?.tree;
  if (picture) link.href = link.closest("figure").querySelector("img").src;
  if (![taxon, column, tree, copy, file, packed].some(Boolean)) return;
  event.preventDefault();
  if (taxon) viewer?.reveal(taxon);
  if (column) viewer.revealAll(column, link.textContent);
  if (tree) {
    viewer.open(viewer.data.trees.findIndex(({ title }) => title === tree));
    viewer.root.scrollIntoView();
  }
  if (copy) {
    getSelection().selectAllChildren(document.getElementById(copy));
    if (document.execCommand("copy")) link.textContent = "Copied";
  }
  if (file) [...link.closest("section").querySelectorAll(".files a")].find((one) => one.textContent === file).click();
  if (packed) save(packed, await unpack(link.href.split(",")[1]).blob());
});

document.addEventListener("input", ({ target: box }) => {
  if (!box.dataset.filter) return;
  for (const row of document.getElementById(box.dataset.filter).tBodies[0].rows) {
    row.hidden = !loosely(row.textContent).includes(loosely(box.value));
  }
});
addEventListener("hashchange", show);
show();
