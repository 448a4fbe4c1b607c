// The API's reference, drawn by Swagger UI. "Try it out" acts as whoever is signed in.

const place = document.getElementById("reference");

SwaggerUIBundle({
  domNode: place,
  url: place.dataset.schema,
  docExpansion: "none",
  defaultModelRendering: "model",
  validatorUrl: null,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = place.dataset.csrf;
    return request;
  },
});
