// Two things that Streamlit leaves undone in the browser.

// One click may change the address several times. Only the first change is a step for Back to undo.
function oneStepForEachClick() {
  let acted = false;
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (acted = true), true);
  addEventListener("popstate", () => (acted = false));
  const push = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const moves = new URL(address ?? "", location.href).href !== location.href;
    if (acted && moves) push(state, title, address);
    else history.replaceState(state, title, address);
    acted &&= !moves;
  };
}

// A date box hands over what was typed only when the focus moves to something else.
function confirmDatesWithEnter() {
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.closest?.("[data-testid=stDateInput] [role=spinbutton]")) return;
    const around = event.target.closest("[data-testid=stElementContainer]");
    around.tabIndex = -1;
    around.focus();
  }, true);
}

export default function () {
  if (window.isMended) return;
  window.isMended = true;
  oneStepForEachClick();
  confirmDatesWithEnter();
}
