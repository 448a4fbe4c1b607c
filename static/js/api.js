// Calls to the API as the signed-in user.

const csrfToken = () => document.querySelector("[name=csrfmiddlewaretoken]").value;

// Sends a FormData or a JSON value. XMLHttpRequest is used because fetch cannot report an upload's progress.
export function call(method, path, body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, `/api/v1/${path}`);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", csrfToken());
    if (!(body instanceof FormData)) request.setRequestHeader("Content-Type", "application/json");
    if (onProgress) request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = () => reject(new Error("The server could not be reached, or a file could not be read."));
    request.onload = () => {
      if (request.status < 400) return resolve(request.response);
      const cause = request.status === 413 ? "The file is larger than the server accepts." : request.response?.detail;
      reject(new Error(cause ?? `The server answered with status ${request.status}.`));
    };
    request.send(body instanceof FormData ? body : JSON.stringify(body));
  });
}

export function formOf(entries) {
  const form = new FormData();
  for (const [name, value] of entries) {
    if (value) form.append(name, value);
  }
  return form;
}
