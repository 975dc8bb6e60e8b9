const TALLEST = 1100;
const LEGIBLE = 0.7; // the smallest scale at which a tree opens

export default function ({ data, parentElement, setStateValue }) {
  const part = (selector) => parentElement.querySelector(selector);
  const [viewer, stage, sheet] = [".viewer", ".stage", ".sheet"].map(part);
  const view = (viewer.view ??= { x: 0, y: 0, scale: 1, moved: false, whole: false });

  sheet.innerHTML = data.svg;
  viewer.classList.toggle("selectable", data.selectable);
  const [width, height] = ["width", "height"].map((side) => +sheet.firstElementChild.getAttribute(side));

  function show() {
    sheet.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
    const larger = width * view.scale > stage.clientWidth + 1 || height * view.scale > stage.clientHeight + 1;
    part(".hint").textContent =
      (data.selectable ? "Click a decision for its details. " : "") +
      (larger ? "Drag to see the rest, or press Fit" : "Drag to pan") +
      "; Ctrl and scroll to zoom; ⊖ folds a branch.";
  }

  function fit() {
    const least = view.whole ? 0 : LEGIBLE;
    const across = Math.min(stage.clientWidth / width, 1.1);
    if (!across) return;
    stage.style.height = `${Math.min(Math.max(height * Math.max(across, least), 160), TALLEST)}px`;
    view.scale = Math.max(Math.min(across, stage.clientHeight / height), least);
    view.x = Math.max(stage.clientWidth - width * view.scale, 0) / 2;
    view.y = Math.max(stage.clientHeight - height * view.scale, 0) / 2;
    view.moved = false;
    show();
  }

  function zoom(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
    factor = Math.min(Math.max(view.scale * factor, 0.03), 4) / view.scale;
    Object.assign(view, { x: x - (x - view.x) * factor, y: y - (y - view.y) * factor, scale: view.scale * factor, moved: true });
    show();
  }

  function choose(target) {
    const node = target.closest(".fold, .selectable .decision");
    const key = node?.dataset.key;
    if (node?.matches(".fold")) {
      setStateValue("folded", data.folded.includes(key) ? data.folded.filter((each) => each !== key) : [...data.folded, key]);
    } else if (node) {
      setStateValue("selected", key);
    }
  }

  for (const button of parentElement.querySelectorAll("[data-zoom]")) button.onclick = () => zoom(+button.dataset.zoom);
  part(".fit").onclick = () => {
    view.whole = true;
    fit();
  };
  part(".screen").onclick = () => (document.fullscreenElement ? document.exitFullscreen() : viewer.requestFullscreen());
  stage.onwheel = (event) => {
    if (!(event.ctrlKey || event.metaKey || event.shiftKey || document.fullscreenElement)) return;
    event.preventDefault();
    const box = stage.getBoundingClientRect();
    zoom(Math.exp(-(event.deltaY || event.deltaX) / 400), event.clientX - box.left, event.clientY - box.top);
  };
  stage.onkeydown = (event) => event.key === "Enter" && choose(event.target);
  stage.onpointerdown = (down) => {
    const start = { ...view };
    let dragged = false;
    stage.setPointerCapture(down.pointerId);
    stage.onpointermove = (move) => {
      const [x, y] = [move.clientX - down.clientX, move.clientY - down.clientY];
      if ((dragged ||= Math.hypot(x, y) > 4)) Object.assign(view, { x: start.x + x, y: start.y + y, moved: true });
      show();
    };
    const pressed = down.target;
    stage.onpointerup = stage.onpointercancel = (up) => {
      stage.onpointermove = stage.onpointerup = stage.onpointercancel = null;
      if (!dragged && up.type === "pointerup") choose(pressed);
    };
  };

  const refit = () => (view.moved ? show() : fit());
  viewer.watcher?.disconnect();
  viewer.watcher = new ResizeObserver(() => requestAnimationFrame(refit));
  viewer.watcher.observe(stage);
  refit();
  return () => viewer.watcher.disconnect();
}
