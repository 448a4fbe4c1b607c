// A phone's photo, with no more pixels than the server says that the job needs.

const QUALITY = 0.92;

// The original, if it is small enough or the browser cannot read it: the server then says what is wrong.
async function shrunk(file, longestSide) {
  if (!longestSide || file.type !== "image/jpeg") return file;
  try {
    // It comes upright. The engine ignores colour profiles, so one must not be applied here.
    const photo = await createImageBitmap(file, { colorSpaceConversion: "none" });
    const factor = longestSide / Math.max(photo.width, photo.height);
    if (factor >= 1) return file;
    const canvas = new OffscreenCanvas(Math.round(photo.width * factor), Math.round(photo.height * factor));
    const context = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
    context.drawImage(photo, 0, 0, canvas.width, canvas.height);
    photo.close();
    const smaller = await canvas.convertToBlob({ type: file.type, quality: QUALITY });
    return smaller.size < file.size ? new File([smaller], file.name, { type: file.type }) : file;
  } catch {
    return file;
  }
}

// Without an answer the originals go, and their upload says what is wrong.
export async function shrunkForTheJob(photos, url) {
  const { longest_side } = await fetch(url).then((answer) => answer.json()).catch(() => ({}));
  // One after another, since a decoded photo takes 50 MB or more.
  for (const photo of photos) photo.file = await shrunk(photo.file, longest_side);
  return photos;
}
