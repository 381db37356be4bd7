// The screen for signing in or up.
import { api } from "./api.js";
import { byId, onAction } from "./dom.js";

const WORDS = {
  signIn: { title: "Welcome to ChatCave", lead: "Sign in to join the conversation.", submit: "Sign in", hint: "New here?", switch: "Create an account" },
  signUp: { title: "Create your account", lead: "Pick a name, and a password of at least 8 characters.", submit: "Sign up", hint: "Have an account?", switch: "Sign in instead" },
};

let mode, waiting, admit;

function setMode(next) {
  mode = next;
  for (const [part, text] of Object.entries(WORDS[mode])) byId(`gate-${part}`).textContent = text;
  byId("gate-password").autocomplete = mode === "signUp" ? "new-password" : "current-password";
  byId("gate-error").replaceChildren();
  byId(byId("gate-name").value ? "gate-password" : "gate-name").focus();
}

/** Shows the screen, once for all who ask, and resolves to the chatter who signs in. */
export function askToSignIn(knownName) {
  waiting ??= new Promise((resolve) => {
    admit = resolve;
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    byId("app").hidden = true;
    byId("gate").hidden = false;
    byId("gate-name").value = knownName ?? "";
    setMode("signIn");
    if (knownName) byId("gate-lead").textContent = "Your session has ended. Sign in to go on.";
  });
  return waiting;
}

async function submit() {
  const fields = { name: byId("gate-name").value.trim(), password: byId("gate-password").value };
  const chatter = await api[mode](fields);
  await api.account(true).catch((error) => {
    if (error.status === 401) throw new Error("This browser did not keep the session. Allow cookies, and sign in.");
  });
  byId("gate-password").value = "";
  byId("gate").hidden = true;
  waiting = null;
  admit(chatter);
}

onAction("gate-form", submit, "gate-error");
onAction("gate-switch", () => setMode(mode === "signIn" ? "signUp" : "signIn"));
