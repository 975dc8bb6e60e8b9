for (const holder of document.querySelectorAll(".chart")) {
  const spec = JSON.parse(holder.firstElementChild.textContent);
  for (const panel of spec.vconcat ?? [spec]) panel.width = holder.clientWidth;
  const axis = { labelFontSize: 12, titleFontSize: 12, titleFontWeight: "normal", gridColor: "#eceff3", domain: false };
  const config = { font: "Arial, sans-serif", axis, legend: { labelFontSize: 12 } };
  const target = holder.appendChild(document.createElement("div"));
  vegaEmbed(target, spec, { renderer: "svg", actions: false, config });
}
for (const drawing of document.querySelectorAll(".drawing")) {
  drawing.onclick = () => drawing.classList.toggle("full");
}
