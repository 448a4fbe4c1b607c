// The device's camera, or a clip in its place, and its frames as JPEGs.

const WANTED = { width: { ideal: 1280 }, height: { ideal: 720 }, frameRate: { ideal: 30 } };
const REFUSALS = {
  NotAllowedError: ["The camera was refused", "Allow it for this site, by the icon beside the browser's address, and try again."],
  NotFoundError: ["No camera was found", "Connect one, or open this page on a phone."],
  NotReadableError: ["The camera is in use", "Close the other program or tab that has it, and try again."],
};

export const trouble = (title, remedy) => Object.assign(new Error(remedy), { title });

export function closeCamera(video) {
  for (const track of video.srcObject?.getTracks() ?? []) track.stop();
  video.pause();
}

// With no id, it is the one that faces away from the user.
export async function openCamera(video, deviceId) {
  if (!isSecureContext) throw trouble("The camera needs HTTPS", "Browsers give it only to https:// addresses and to localhost. You can still upload a video.");
  closeCamera(video);
  const which = deviceId ? { deviceId: { exact: deviceId } } : { facingMode: "environment" };
  try {
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { ...WANTED, ...which } });
    await video.play();
  } catch (error) {
    throw trouble(...(REFUSALS[error.name] ?? ["The camera could not be opened", error.message]));
  }
  return video.srcObject.getVideoTracks()[0];
}

// The id of the camera after this one, if there is another.
export async function nextCamera(track) {
  const ids = (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput").map(({ deviceId }) => deviceId);
  return ids.length > 1 && ids[(ids.indexOf(track.getSettings().deviceId) + 1) % ids.length];
}

// It is left paused at its first frame.
export async function openClip(video, url) {
  try {
    video.src ||= URL.createObjectURL(await (await fetch(url)).blob());
    await video.play();
    video.pause();
  } catch {
    throw trouble("This browser cannot play the video", "Its tally is on the video's own page all the same.");
  }
}

const encoder = new Worker(new URL("encoding.js", import.meta.url));

// The frame that the video shows now, as a `picture` to draw and then close, and as a `jpeg` of `width` by `height`.
export async function capture(video, longestSide, quality) {
  const picture = await createImageBitmap(video);
  const zoom = Math.min(1, longestSide / Math.max(picture.width, picture.height));
  const size = { width: Math.round(zoom * picture.width), height: Math.round(zoom * picture.height) };
  const { port1, port2 } = new MessageChannel();
  encoder.postMessage({ picture, quality, ...size }, [picture, port2]);
  const { data } = await new Promise((resolve) => (port1.onmessage = resolve));
  port1.close();
  return { ...data, ...size };
}
