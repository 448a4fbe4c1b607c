// Requests as the signed-in user. Once the session has ended, any of them leads to the sign-in page and back.

const SIGN_IN = "/sign-in/";
const FRAME_TIMEOUT_MS = 5000; // only a camera's frames are sent as blobs

// The page's own copy goes stale when the user signs in again in another tab.
export const csrfToken = () => document.cookie.match(/(?:^|; )webrec_csrf=(\w+)/)?.[1];

const failure = (message, status) => Object.assign(new Error(message), { status });

export let hasSessionEnded = false;

// The caller hears of it first, so that it can put aside what was not sent and stop guarding the page.
function sessionEnded() {
  if (!hasSessionEnded) setTimeout(() => location.assign(`${SIGN_IN}?${new URLSearchParams({ next: location.pathname + location.search })}`));
  hasSessionEnded = true;
  return failure("Your session had ended.", 401);
}

// A page or a piece of one. An answer without content has no `page`.
export async function fetchPage(url) {
  const answer = await fetch(url).catch(() => Promise.reject(failure("The server could not be reached.")));
  if (new URL(answer.url).pathname === SIGN_IN) throw sessionEnded();
  if (!answer.ok) throw failure(`The server answered with status ${answer.status}.`, answer.status);
  const text = await answer.text();
  return { headers: answer.headers, page: text && new DOMParser().parseFromString(text, "text/html") };
}

// Each fault, with its field's name unless it says itself what it is about.
function* sentences(faults, field = "") {
  if (typeof faults === "string") {
    const noun = field.replaceAll("_", " ");
    yield faults.toLowerCase().includes(noun.replace(/s$/, "")) ? faults : `${noun[0].toUpperCase()}${noun.slice(1)}: ${faults}`;
    return;
  }
  for (const [key, inner] of Object.entries(faults)) yield* sentences(inner, /^(\d+|non_field_errors)$/.test(key) ? field : key);
}

function causeOf({ status, response }) {
  if (response?.fields) return [...new Set(sentences(response.fields))].slice(0, 3).join(" ");
  if (response?.detail) return response.detail;
  return status === 413 ? "The file is larger than the server accepts." : "The server could not do this. Try again in a moment.";
}

// Sends a FormData, a Blob or a JSON value. XMLHttpRequest is used because fetch cannot report an upload's progress.
export function call(method, path, body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, `/api/v1/${path}`);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", csrfToken());
    const isJson = !(body instanceof FormData || body instanceof Blob);
    if (body instanceof Blob) request.timeout = FRAME_TIMEOUT_MS;
    if (isJson) request.setRequestHeader("Content-Type", "application/json");
    if (onProgress) request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = request.ontimeout = () => reject(failure(`The server could not be reached${body instanceof FormData ? ", or a file could not be read" : ""}.`));
    request.onload = () => {
      if (request.status < 400) return resolve(request.response);
      if (request.status === 401) return reject(sessionEnded());
      reject(failure(causeOf(request), request.status));
    };
    request.send(isJson ? JSON.stringify(body) : body);
  });
}

export function formOf(entries) {
  const form = new FormData();
  for (const [name, value] of entries) {
    if (value) form.append(name, value);
  }
  return form;
}
