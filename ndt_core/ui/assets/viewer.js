const LEGIBLE = 0.8; // the smallest scale at which a tree opens
const PHONE = 500; // pixels. On so narrow a screen it opens whole, or its values would be out of sight

// The stage scrolls by itself, so a finger can swipe it both ways. A mouse can drag it too.
export default function ({ data, parentElement, setStateValue, setTriggerValue }) {
  const part = (selector) => parentElement.querySelector(selector);
  const [viewer, stage, sheet] = [".viewer", ".stage", ".sheet"].map(part);
  const view = (viewer.view ??= { scale: 1, zoomed: false, svg: "" });

  const room = stage.offsetWidth; // read first, or the new drawing would be laid out twice
  if (view.svg !== data.svg) sheet.innerHTML = view.svg = data.svg;
  viewer.classList.toggle("selectable", data.selectable);
  const drawing = sheet.firstElementChild;
  const { width, height } = drawing.viewBox.baseVal;

  function show(scale) {
    view.scale = scale;
    Object.assign(drawing.style, { width: `${width * scale}px`, height: `${height * scale}px` });
    const larger = stage.scrollWidth > stage.clientWidth + 1 || stage.scrollHeight > stage.clientHeight + 1;
    part(".hint").textContent = [
      data.selectable ? "Click a decision for its details." : "The row's way is lit.",
      larger ? "Scroll or drag for the rest." : "",
      scale < LEGIBLE / 2 ? "Zoom in to read it." : "",
    ].join(" ");
  }

  function resize(room) {
    const across = (room - 20) / width; // leaves room for a scroll bar
    if (room) show(view.zoomed ? view.scale : Math.min(Math.max(across, room < PHONE ? 0 : LEGIBLE), 1.1));
  }

  function zoom(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
    factor = Math.min(Math.max(view.scale * factor, 0.03), 4) / view.scale;
    const [left, top] = [(stage.scrollLeft + x) * factor - x, (stage.scrollTop + y) * factor - y];
    view.zoomed = true;
    show(view.scale * factor);
    stage.scrollTo(left, top);
  }

  function choose(target) {
    const node = target.closest(".fold, .selectable .decision");
    const key = node?.dataset.key;
    if (node?.matches(".fold")) {
      setStateValue("folded", data.folded.includes(key) ? data.folded.filter((each) => each !== key) : [...data.folded, key]);
    } else if (node) {
      if (document.fullscreenElement) document.exitFullscreen(); // which would hide the details
      setTriggerValue("clicked", key);
    }
  }

  for (const button of parentElement.querySelectorAll("[data-zoom]")) button.onclick = () => zoom(+button.dataset.zoom);
  part(".fit").onclick = () => {
    const tallest = parseFloat(getComputedStyle(stage).maxHeight) || stage.clientHeight;
    zoom(Math.min((stage.offsetWidth - 2) / width, (tallest - 2) / height, 1.1) / view.scale);
  };
  part(".screen").onclick = () => (document.fullscreenElement ? document.exitFullscreen() : viewer.requestFullscreen());
  stage.onwheel = (event) => {
    if (!(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    const box = stage.getBoundingClientRect();
    zoom(Math.exp(-event.deltaY / 400), event.clientX - box.left, event.clientY - box.top);
  };
  stage.onkeydown = (event) => event.key === "Enter" && choose(event.target);

  let dragged = false;
  stage.onclick = (event) => dragged || choose(event.target);
  stage.onpointerdown = (down) => {
    const [left, top] = [stage.scrollLeft, stage.scrollTop];
    dragged = false;
    if (down.pointerType !== "mouse" || down.target === stage) return; // the stage itself is hit on its scroll bars
    stage.onpointermove = (move) => {
      const [x, y] = [move.clientX - down.clientX, move.clientY - down.clientY];
      if (!move.buttons) stage.onpointermove = null;
      else if ((dragged ||= Math.hypot(x, y) > 4)) stage.scrollTo(left - x, top - y);
    };
  };

  viewer.watcher?.disconnect();
  viewer.watcher = new ResizeObserver(() => requestAnimationFrame(() => resize(stage.offsetWidth)));
  viewer.watcher.observe(viewer);
  resize(room);
  return () => viewer.watcher.disconnect();
}
