// Asking the server, and asking the user for the token when the server wants one.

import { byId } from "./dom.js";

let unlocking = null;

export async function ask(path, parameters = {}, { signal, body } = {}) {
  const given = Object.entries(parameters).filter(([name, value]) => value !== "" || name === "q");
  for (;;) {
    const token = sessionStorage.getItem("token");
    const response = await fetch(`api/${path}?${new URLSearchParams(given)}`, {
      signal,
      method: body ? "POST" : "GET",
      body: body && JSON.stringify(body),
      headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    });
    if (response.status === 401) {
      await (unlocking ??= unlock(token).finally(() => (unlocking = null)));
      continue;
    }
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.error);
    return answer;
  }
}

async function unlock(wrong) {
  if (wrong) byId("lock-title").textContent = "That is not the token. Try again";
  byId("token").value = "";
  byId("lock").showModal();
  await new Promise((done) => byId("lock").addEventListener("close", done, { once: true }));
  sessionStorage.setItem("token", byId("token").value.replace(/[^!-~]/g, ""));
}
