// The part of a tree that is in view, as SVG. Clades thinner than a pixel become one line, so the
// size of the drawing depends on the window and not on the tree. Names go in as textContent alone.

const TOP = 36, BOTTOM = 12, LEFT = 24, STRIP = 16;
// Heights of a row in pixels: the least that has a name, one that is easy to read, and the most.
const ROW = { named: 9, easy: 16, largest: 40 };
const INK = "#222", BLUE = "#0072b2", FLAG = "#a84a00";
const FONT = "system-ui, sans-serif";

function element(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

const text = (x, y, content, more) => element("text", { x, y, "dominant-baseline": "central", ...more }, content);
const stroke = (d, color, width, more) => element("path", { d, fill: "none", stroke: color, "stroke-width": width, ...more });
const short = (number) => String(Number(number.toPrecision(4)));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// The largest of 1, 2 or 5 times a power of ten that is not above `most`.
function roundStep(most) {
  const power = Math.floor(Math.log10(most));
  return [5, 2, 1].map((digit) => Number(`${digit}e${power}`)).find((step) => step <= most) ?? most;
}

class Drawing {
  // One frame of a viewer. `branches` lists the inner nodes in it, for the pointer.
  constructor(viewer) {
    const { layout, row, window: { scrollTop, scrollLeft, clientWidth } } = viewer;
    Object.assign(this, { viewer, layout, row, scale: viewer.scale(), width: clientWidth, height: viewer.height() });
    this.left = LEFT - scrollLeft;
    this.top = TOP - scrollTop;
    this.edge = clientWidth - viewer.stripsWidth();
    this.named = row >= ROW.named;
    this.firstRow = Math.max(0, this.rowAt(TOP) - 1);
    this.lastRow = Math.min(layout.rows.length - 1, this.rowAt(this.height) + 1);
    this.branches = [];
    this.elements = [...this.bands(), ...this.lines(), ...this.ends(), ...this.labels(), ...this.strips(), ...this.ruler()];
  }

  across(depth) { return this.left + (depth - this.layout.start) * this.scale; }
  down(row) { return this.top + (row + 0.5) * this.row; }
  rowAt(y) { return Math.floor((y - this.top) / this.row); }
  x(node) { return this.across(this.layout.depth[node]); }
  y(node) { return this.down(this.layout.y[node]); }
  // Where the branch above a node begins.
  from(node) { return node === this.layout.focus ? this.x(node) - LEFT / 2 : this.x(this.layout.parent[node]); }
  inView(row) { return row >= this.firstRow && row <= this.lastRow; }

  // The node under a point: the nearest inner branch, or else the tip of that row.
  nodeAt(x, y) {
    if (y < TOP - 6) return undefined;
    const { layout } = this, end = layout.rows[this.rowAt(y)];
    const outside = (value, low, high) => Math.max(0, low - value, value - high);
    let found = end !== undefined && (x >= this.from(end) || x >= this.edge) ? end : undefined, nearest = 7;
    if (found !== undefined && x > Math.min(this.edge, this.x(end) + 2)) return found;
    for (const node of this.branches) {
      const along = Math.hypot(outside(x, this.from(node), this.x(node)), y - this.y(node));
      const upright = Math.hypot(x - this.x(node), outside(y, this.down(layout.low[node]), this.down(layout.high[node])));
      if (Math.min(along, upright) <= nearest) [found, nearest] = [node, Math.min(along, upright)];
    }
    return found;
  }

  *bands() {
    const { layout, viewer: { matches, selected } } = this, height = Math.max(2, this.row);
    const band = (y, tall) => `M0 ${y}h${this.width}v${tall}H0z`;
    const rows = matches.map((tip) => layout.y[tip]).filter((row) => this.inView(row));
    const tops = new Set(rows.map((row) => Math.round(this.down(row) - height / 2)));
    yield element("path", { d: [...tops].map((y) => band(y, height)).join(""), fill: "#f8f0a0" });
    if (selected === undefined || selected === layout.focus || layout.y[selected] < 0) return;
    const top = Math.max(0, this.down(layout.top[selected]) - height / 2);
    const bottom = Math.min(this.height, this.down(layout.bottom[selected]) + height / 2);
    if (bottom > top) yield element("path", { d: band(top, bottom - top), fill: "#56b4e9", opacity: 0.3 });
  }

  *lines() {
    const { layout } = this, { top, bottom, parent, focus } = layout;
    const thin = (node) => (bottom[node] - top[node] + 1) * this.row < 1;
    const within = (value, most) => Math.min(most + 9, Math.max(-9, value)).toFixed(1);
    // The last line that was drawn on each half pixel, so that none is drawn over it again.
    const covered = new Map();
    let plain = "", strong = "";
    for (const node of layout.shown) {
      if (bottom[node] < this.firstRow || top[node] > this.lastRow || (node !== focus && thin(parent[node]))) continue;
      const whole = thin(node) && !layout.ends(node);
      const [from, to, y] = [this.from(node), whole ? this.across(layout.reach[node]) : this.x(node), this.y(node)];
      if (!whole && !layout.ends(node)) {
        this.branches.push(node);
        const [low, high] = [layout.low[node], layout.high[node]].map((row) => within(this.down(row), this.height));
        plain += `M${within(to, this.width)} ${low}V${high}`;
      }
      const level = Math.round(2 * y), before = covered.get(level);
      if (!this.inView(layout.y[node]) || (before && before[0] <= from + 0.5 && to - 0.5 <= before[1])) continue;
      covered.set(level, [from, to]);
      const line = `M${within(from, this.width)} ${y.toFixed(1)}H${within(to, this.width)}`;
      if (!whole && layout.strong.has(node)) strong += line;
      else plain += line;
    }
    const width = this.named ? 1.2 : Math.max(0.6, Math.min(1, this.row));
    yield stroke(plain, INK, width, { "stroke-linecap": "square" });
    yield stroke(strong, BLUE, this.named ? 2.8 : 1.4 * width);
  }

  // Tips and collapsed clades.
  *ends() {
    const { layout, viewer } = this, size = Math.min(12, this.row), dots = new Map();
    for (const node of layout.collapsed) {
      if (!this.inView(layout.y[node])) continue;
      const [x, y, right, half] = [this.x(node), this.y(node), this.across(layout.reach[node]) + 4, Math.max(3, 0.45 * this.row)];
      yield element("path", { class: "collapsed", d: `M${x} ${y}L${right} ${y - half}v${2 * half}z`, fill: "#888" });
      yield text(right + 4, y, counted(layout.size(node), "tip"), { "font-style": "italic" });
    }
    if (this.row < 0.5) return;
    for (const tip of layout.rows.slice(this.firstRow, this.lastRow + 1)) {
      if (tip >= layout.tips) continue;
      const [x, y, mark] = [this.x(tip), this.y(tip), viewer.mark(viewer.coloring, tip)];
      if (!this.named) {
        if (mark) dots.set(mark, `${dots.get(mark) ?? ""}M${x.toFixed(1)} ${y.toFixed(1)}h.1`);
        continue;
      }
      if (mark) yield text(x + 4, y, mark.shape, { fill: mark.color, "font-size": size });
      const look = viewer.warning(tip) ? { fill: FLAG, "font-weight": 700 } : {};
      const kind = viewer.matched.has(tip) ? "name match" : "name";
      yield text(x + (viewer.coloring ? 17 : 5), y, viewer.name(tip), { class: kind, "font-size": size, ...look });
    }
    for (const [{ color }, d] of dots) yield stroke(d, color, 4, { "stroke-linecap": "round" });
  }

  // The chosen value above each branch, and the names of clades.
  *labels() {
    if (!this.named) return;
    const { layout, viewer } = this;
    const halo = { "font-size": 10, stroke: "#fff", "stroke-width": 2, "paint-order": "stroke" };
    const inner = this.branches.filter((node) => this.inView(layout.y[node]));
    for (const node of [...inner, ...layout.rows.slice(this.firstRow, this.lastRow + 1)]) {
      const [x, y, label] = [this.x(node), this.y(node), viewer.branchLabel(node)];
      const letters = Math.max(7, Math.floor((x - this.from(node)) / 6));
      const fitted = label.length > letters ? `${label.slice(0, letters - 1)}…` : label;
      if (label) yield text(x - 3, y - 7, fitted, { class: "support", fill: BLUE, "text-anchor": "end", ...halo });
      if (layout.ends(node)) continue;
      yield element("circle", { class: "node", cx: x, cy: y, r: 2.2, fill: INK });
      const clade = viewer.tree.values.clade?.[node];
      if (clade) yield text(x + 5, y, clade, { "font-style": "italic", ...halo });
    }
  }

  // A column of colour for each chosen column of the metadata, at the right edge.
  *strips() {
    const { layout, viewer } = this, step = Math.max(1, Math.floor(0.5 / this.row));
    yield element("rect", { x: this.edge, width: this.width - this.edge, height: this.height, fill: "#fff" });
    for (const [index, column] of viewer.strips().entries()) {
      const blocks = new Map(), x = this.edge + 4 + index * STRIP;
      for (let row = this.firstRow - (this.firstRow % step); row <= this.lastRow; row += step) {
        const mark = viewer.mark(column, layout.rows[row]);
        const block = `M${x} ${this.down(row - 0.5).toFixed(2)}h${STRIP - 2}v${(step * this.row).toFixed(2)}H${x}z`;
        if (mark) blocks.set(mark, (blocks.get(mark) ?? "") + block);
      }
      for (const [{ color }, d] of blocks) yield element("path", { class: "strip", d, fill: color });
    }
  }

  // Along the top: a scale bar or an axis of years, and the strips' numbers in the legend.
  *ruler() {
    const { tree } = this.viewer;
    yield element("rect", { width: this.width, height: TOP - 10, fill: "#fff" });
    for (const index of this.viewer.strips().keys()) {
      yield text(this.edge + 3 + (index + 0.5) * STRIP, 16, index + 1, { "text-anchor": "middle" });
    }
    if (tree.unit === null) return;
    const step = roundStep(Math.min(160, this.edge / 2.2) / this.scale);
    if (tree.rootDate === null) {
      yield stroke(`M${LEFT} 10v6h${step * this.scale}v-6`, INK, 1);
      yield text(LEFT + step * this.scale + 6, 13, `${step} ${tree.unit}`, { class: "scale" });
      return;
    }
    const earliest = tree.rootDate + this.layout.start + (20 - this.left) / this.scale;
    for (let tick = Math.ceil(earliest / step); this.across(tick * step - tree.rootDate) < this.edge - 20; tick++) {
      const x = this.across(tick * step - tree.rootDate);
      yield stroke(`M${x} 20V${this.height}`, "#000", 1, { opacity: 0.12 });
      yield text(x, 12, Number((tick * step).toFixed(6)), { class: "scale", "text-anchor": "middle" });
    }
  }
}
