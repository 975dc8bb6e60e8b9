const RETURN = "tree_or_not_return";
const FAILED = "tree_or_not_failed";
const SIGNED_IN = "tree_or_not_signed_in";

// Signing in ends on the first page whether or not it worked, so this leads back to the address at which it began.
function followSignIn(signedIn, sayFailed) {
  const address = sessionStorage.getItem(RETURN);
  sessionStorage.removeItem(RETURN);
  if (address && !signedIn) sessionStorage.setItem(FAILED, "yes");
  if (address && !location.search && address !== location.href) return location.replace(address);
  if (sessionStorage.getItem(FAILED)) sayFailed();
  sessionStorage.removeItem(FAILED);
  const remember = (event) => event.target.closest?.("[class*=st-key-sign-in] button") && sessionStorage.setItem(RETURN, location.href);
  addEventListener("click", remember, true);
  // The server has already ended the other tabs' sign-in. This also clears what they show.
  localStorage.setItem(SIGNED_IN, signedIn);
  addEventListener("storage", (event) => signedIn && event.key === SIGNED_IN && event.newValue === "false" && location.reload());
}

export default function ({ data, setStateValue }) {
  let secret = data.secret;
  try {
    const stored = localStorage.getItem(data.name);
    if (!data.known && /^[0-9a-f]{48}$/.test(stored) && stored !== secret) {
      setStateValue("stored", (secret = stored));
    }
    localStorage.setItem(data.name, secret);
    if (!window.followsSignIn) followSignIn(data.signedIn, () => setStateValue("failed", true));
    window.followsSignIn = true;
  } catch {
    // Storage is switched off, and the cookie must do.
  }
  const secure = location.protocol === "https:" ? "; Secure" : "";
  document.cookie = `${data.name}=${secret}; Max-Age=${400 * 86400}; Path=/; SameSite=Lax${secure}`;
}
