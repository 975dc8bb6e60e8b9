export default function ({ data, setStateValue }) {
  let secret = data.secret;
  try {
    const stored = localStorage.getItem(data.name);
    if (!data.known && /^[0-9a-f]{48}$/.test(stored) && stored !== secret) {
      setStateValue("stored", (secret = stored));
    }
    localStorage.setItem(data.name, secret);
  } catch {
    // Storage is switched off, and the cookie must do.
  }
  const secure = location.protocol === "https:" ? "; Secure" : "";
  document.cookie = `${data.name}=${secret}; Max-Age=${400 * 86400}; Path=/; SameSite=Lax${secure}`;
}
