// Signing in always ends on the first page, so this leads back to the address at which it began.
function returnAfterSignIn(signedIn) {
  const key = "tree_or_not_return";
  window.onpagehide = signedIn ? null : () => sessionStorage.setItem(key, location.href);
  const address = sessionStorage.getItem(key);
  if (signedIn && address) {
    sessionStorage.removeItem(key);
    if (!location.search && address !== location.href) location.replace(address);
  }
}

export default function ({ data, setStateValue }) {
  let secret = data.secret;
  try {
    const stored = localStorage.getItem(data.name);
    if (!data.known && /^[0-9a-f]{48}$/.test(stored) && stored !== secret) {
      setStateValue("stored", (secret = stored));
    }
    localStorage.setItem(data.name, secret);
    returnAfterSignIn(data.signedIn);
  } catch {
    // Storage is switched off, and the cookie must do.
  }
  const secure = location.protocol === "https:" ? "; Secure" : "";
  document.cookie = `${data.name}=${secret}; Max-Age=${400 * 86400}; Path=/; SameSite=Lax${secure}`;
}
