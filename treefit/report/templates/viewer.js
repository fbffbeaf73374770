// A tree with search and zoom. Only the rows in view are drawn, so large trees stay quick.
// Names reach the page through textContent alone.

const HEIGHT = 720, MARGIN = 14, LEFT = 28;
const ROW = { named: 9, easy: 17, largest: 40 };
// The tree's depths run from 0 to this.
const DEPTH = 1e5;

function element(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

class TreeViewer {
  constructor(root) {
    this.part = (selector) => root.querySelector(selector);
    this.tree = JSON.parse(this.part("script").textContent);
    this.window = this.part(".window");
    const { names } = this.tree;
    const ruler = document.createElement("canvas").getContext("2d");
    ruler.font = "bold 12px system-ui, sans-serif";
    this.nameWidth = names.reduce((most, name) => Math.max(most, ruler.measureText(name).width), 0);
    this.wholeRow = Math.min(24, (HEIGHT - 2 * MARGIN) / names.length);
    this.row = names.length <= 200 ? Math.max(this.wholeRow, 14) : this.wholeRow;
    this.stretch = 1;
    this.matches = [];
    this.current = 0;
    this.listen();
    this.color(0);
  }

  listen() {
    const actions = {
      in: () => this.zoom(this.row * 1.6),
      out: () => this.zoom(this.row / 1.6),
      names: () => this.zoom(ROW.easy),
      fit: () => { this.stretch = 1; this.zoom(0); },
      wider: () => { this.stretch = Math.min(256, 2 * this.stretch); this.draw(); },
    };
    for (const [name, action] of Object.entries(actions)) this.part(`[data-zoom=${name}]`).onclick = action;
    this.window.onscroll = () => this.window.scrollTop !== this.top && this.draw();
    this.window.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      const at = event.clientY - this.window.getBoundingClientRect().top;
      this.zoom(this.row * (event.deltaY < 0 ? 1.25 : 0.8), at);
    }, { passive: false });
    addEventListener("resize", () => this.draw());
    const search = this.part("input");
    search.oninput = () => this.find(search.value);
    search.onkeydown = (event) => {
      if (event.key === "Enter") this.visit(this.current + (event.shiftKey ? -1 : 1));
    };
    const select = this.part("select");
    if (select) {
      select.append(...this.tree.colorings.map(({ column }) => new Option(column)));
      select.onchange = () => this.color(select.selectedIndex);
    }
  }

  color(index) {
    this.coloring = this.tree.colorings[index];
    this.part(".legend").replaceChildren(...(this.coloring?.marks ?? []).map(({ label, color, shape }) => {
      const [entry, mark] = [document.createElement("span"), document.createElement("span")];
      mark.textContent = shape;
      mark.style.color = color;
      entry.append(mark, ` ${label}`);
      return entry;
    }));
    this.draw();
  }

  // Set the height of a row, keeping the point `at` pixels down the window where it is.
  zoom(row, at = this.window.clientHeight / 2) {
    const fixed = (this.window.scrollTop + at - MARGIN) / this.row;
    this.row = Math.min(ROW.largest, Math.max(this.wholeRow, row));
    this.scroll(fixed * this.row + MARGIN - at);
  }

  scroll(top) {
    this.part(".sheet").style.height = `${this.height()}px`;
    this.window.scrollTop = top;
    this.draw();
  }

  height() {
    return Math.round(this.tree.names.length * this.row + 2 * MARGIN);
  }

  find(query) {
    const loose = (text) => text.toLowerCase().replaceAll("_", " ");
    const { names, y } = this.tree, sought = loose(query.trim());
    this.matches = sought ? [...names.keys()].filter((leaf) => loose(names[leaf]).includes(sought)) : [];
    this.matches.sort((a, b) => y[a] - y[b]);
    this.part("output").textContent = sought ? "no match" : "";
    this.visit(0);
  }

  visit(index) {
    const count = this.matches.length;
    if (!count) return this.draw();
    this.current = (index + count) % count;
    const leaf = this.matches[this.current];
    this.part("output").textContent = `${this.current + 1} of ${count}: ${this.tree.names[leaf]}`;
    if (this.row < ROW.named) this.row = ROW.easy;
    this.window.scrollLeft = this.tree.x[leaf] * this.scale() - this.window.clientWidth / 2;
    this.scroll(MARGIN + (this.tree.y[leaf] + 0.5) * this.row - Math.min(HEIGHT, this.height()) / 2);
  }

  // The room to the right of the deepest leaf, and the pixels for one unit of depth.
  room() {
    return 30 + (this.row >= ROW.named ? this.nameWidth : 0);
  }

  scale() {
    return (Math.max(300, this.window.clientWidth - LEFT - this.room()) * this.stretch) / DEPTH;
  }

  draw() {
    if (!this.window.clientWidth) return;
    const { names, parent, x, y, support, wellSupported } = this.tree;
    const scale = this.scale(), named = this.row >= ROW.named;
    const width = Math.floor(LEFT + DEPTH * scale + this.room()), height = Math.min(HEIGHT, this.height());
    Object.assign(this.part(".sheet").style, { width: `${width}px`, height: `${this.height()}px` });
    const top = (this.top = this.window.scrollTop);
    const across = (node) => LEFT + x[node] * scale;
    const down = (node) => MARGIN + (y[node] + 0.5) * this.row - top;
    const inView = (node) => down(node) > -ROW.largest && down(node) < height + ROW.largest;
    const clipped = (value) => Math.min(height + 50, Math.max(-50, value)).toFixed(1);

    const bands = this.matches.filter(inView).map((leaf) => {
      const thickness = Math.max(2, this.row);
      const kind = leaf === this.matches[this.current] ? "band current" : "band";
      return element("rect", { class: kind, y: down(leaf) - thickness / 2, width, height: thickness });
    });
    const matched = new Set(this.matches), texts = [], strips = new Map();
    let lines = "", strong = "";
    for (let node = 0; node < parent.length - 1; node++) {
      const [from, to] = [clipped(down(parent[node])), clipped(down(node))];
      if (from === to && !inView(node)) continue;
      const [left, right] = [across(parent[node]).toFixed(1), across(node).toFixed(1)];
      lines += `M${left} ${from}V${to}H${right}`;
      if (!inView(node)) continue;
      if (support[node] >= wellSupported) strong += `M${left} ${to}H${right}`;
      if (named && node in support) {
        texts.push(element("text", { class: "support", x: right - 2, y: down(node) - 7 }, support[node]));
      }
      if (node >= names.length) continue;
      const mark = this.coloring?.marks[this.coloring.codes[node]];
      if (named) {
        const place = { x: across(node) + 4, y: down(node), "font-size": Math.min(12, this.row) };
        if (mark) texts.push(element("text", { ...place, fill: mark.color }, mark.shape));
        place.x += this.coloring ? 13 : 0;
        texts.push(element("text", { ...place, class: matched.has(node) ? "name match" : "name" }, names[node]));
      } else if (mark) {
        strips.set(mark, `${strips.get(mark) ?? ""}M${width - 22} ${to}h14`);
      }
    }
    const thin = named ? 1.2 : Math.max(0.6, Math.min(1, this.row));
    const svg = this.part("svg");
    svg.setAttribute("width", width);
    svg.setAttribute("height", height);
    svg.replaceChildren(
      ...bands,
      element("path", { d: lines, "stroke-width": thin }),
      element("path", { d: strong, class: "strong", "stroke-width": named ? 2.6 : thin }),
      ...[...strips].map(([{ color }, d]) =>
        element("path", { d, style: `stroke: ${color}; stroke-linecap: butt`, "stroke-width": Math.max(0.4, this.row) })),
      ...texts,
    );
    this.drawScale(scale);
  }

  drawScale(scale) {
    const { depth, unit } = this.tree;
    this.part(".scale").hidden = !depth;
    if (!depth) return;
    const perPixel = depth / (DEPTH * scale), most = 160 * perPixel;
    const power = Math.floor(Math.log10(most));
    const length = [5, 2, 1].map((digit) => Number(`${digit}e${power}`)).find((one) => one <= most) ?? most;
    this.part(".bar").style.width = `${length / perPixel}px`;
    this.part(".length").textContent = `${length} ${unit}`;
  }
}
