// Sends a video's frames to a live session. Frames are skipped rather than queued, so it never falls behind.

import { call } from "../api.js";
import { capture } from "./camera.js";

const UNDER_WAY = 2; // one is encoded and sent while the worker has the other
const LONGEST_SIDE = 1280;
const QUALITY = 0.8;
const FRESH_MS = 20; // for which a skipped frame is better than waiting for the next
const PAUSE_MS = 400; // after a frame that was not tracked

// `onAnswer` gets each answer with its frame, which it must close, and `onFault` each error. Gives the way to stop.
export function feed(video, tally, { onAnswer, onFault }) {
  let [underWay, resting, stopped, latest, skipped] = [0, 0, false, 0, null];

  async function send(taken) {
    underWay += 1;
    let frame;
    try {
      frame = { taken, ...(await capture(video, LONGEST_SIDE, QUALITY)) };
      const time = (performance.timeOrigin + taken) / 1000;
      const answer = await call("POST", `tallies/${tally}/frames/?time=${time}`, frame.jpeg);
      if (answer.state !== "tracking" && answer.state !== "dropped") resting = performance.now() + PAUSE_MS;
      const isOvertaken = answer.state === "dropped" || taken < latest;
      latest = Math.max(latest, taken);
      if (stopped || isOvertaken) frame.picture.close();
      else onAnswer(answer, frame);
    } catch (error) {
      resting = performance.now() + PAUSE_MS;
      frame?.picture.close();
      if (frame && !stopped) onFault(error);
    }
    underWay -= 1;
    if (skipped && performance.now() - skipped.at < FRESH_MS) offer(skipped.taken);
  }

  function offer(taken) {
    skipped = underWay < UNDER_WAY ? null : { taken, at: performance.now() };
    if (!stopped && !skipped && performance.now() >= resting) send(taken);
  }

  function onFrame(now, { captureTime }) {
    if (stopped) return;
    offer(captureTime ?? now);
    video.requestVideoFrameCallback(onFrame);
  }

  video.requestVideoFrameCallback(onFrame);
  // A clip waits at its first frame until the session has started.
  const standing = setInterval(() => video.paused && !video.ended && !underWay && offer(performance.now()), PAUSE_MS / 2);
  return () => {
    stopped = true;
    clearInterval(standing);
  };
}
