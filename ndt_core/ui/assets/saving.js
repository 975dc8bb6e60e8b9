// Presses the hidden button of each file that is ready, once. A button may be drawn a little after this script runs.
export default function ({ data: keys }) {
  const pressed = (window.savedFiles ??= new Set());

  function pressNewButtons() {
    for (const key of keys) {
      const button = document.querySelector(`.st-key-${key} button:enabled`);
      if (button && !pressed.has(key)) {
        pressed.add(key);
        button.dataset.stOverlayRoot = "true"; // or Streamlit would close any open menu, as for a click outside it
        button.click();
      }
    }
    if (keys.every((key) => pressed.has(key))) clearInterval(timer);
  }

  const timer = setInterval(pressNewButtons, 50);
  return () => clearInterval(timer);
}
