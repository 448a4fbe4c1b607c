// A worker that makes JPEGs. On the page's own thread, a browser would wait for an idle moment first.

const canvas = new OffscreenCanvas(1, 1);
const context = canvas.getContext("2d", { alpha: false, willReadFrequently: true });

onmessage = async ({ data: { picture, width, height, quality }, ports: [port] }) => {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.drawImage(picture, 0, 0, width, height);
  port.postMessage({ picture, jpeg: await canvas.convertToBlob({ type: "image/jpeg", quality }) }, [picture]);
};
