// The viewer's picture: a thumbnail at once, then the sharp one or the video, with swiping and zooming.

import { el, fill } from "./dom.js";
import { Figure } from "./figure.js";
import { originalAddress, previewAddress, thumbnailAddress } from "./server.js";
import { altText } from "./tile.js";

const SWIPE = 50; // in pixels
const ZOOM = 2.5;
const PREVIEWS_KEPT = 8;

/** It plays the file itself if the browser can, and else the server's conversion, which begins at `start`. */
function player({ id, name }, start) {
  const video = el("video", { controls: "", autoplay: "", playsinline: "", "aria-label": `Video ${name}` });
  let isConverted = false;
  const convert = () => {
    if (!isConverted) video.src = `/photos/${id}/playable${start ? "?matched" : ""}`;
    isConverted = true;
  };
  video.onerror = convert;
  video.onloadedmetadata = () => video.videoWidth || convert(); // It may know the sound's codec alone.
  video.src = `${originalAddress(id)}#t=${start}`;
  return video;
}

export class Stage {
  constructor({ onSwipe, onSwipeDown }) {
    this.previews = new Map(); // decoded ahead, by id, the least recently wanted first
    this.element = el("div.fits.viewer-picture", { ondblclick: (event) => this.wasClicked && this.toggleZoom(event) });
    // A double click that began on the grid has only opened the photo.
    this.element.onclick = ({ detail }) => (this.wasClicked ||= detail === 1);
    this.element.onpointermove = (event) => this.isZoomed && this.aim(event);
    this.element.onpointerdown = (event) => {
      const isFree = event.isPrimary && !this.isZoomed && visualViewport.scale === 1;
      this.pressed = isFree && !(event.pointerType === "mouse" && event.target.matches("video")) ? event : null;
    };
    this.element.onpointerup = ({ clientX, clientY }) => {
      if (!this.pressed) return;
      const [across, down] = [clientX - this.pressed.clientX, clientY - this.pressed.clientY];
      this.pressed = null;
      if (Math.abs(across) > Math.max(SWIPE, Math.abs(down))) onSwipe(-Math.sign(across));
      else if (down > 2 * SWIPE) onSwipeDown();
    };
  }

  preview(id) {
    const kept = this.previews.get(id);
    const hasFailed = kept?.complete && !kept.naturalWidth;
    const image = kept && !hasFailed ? kept : el("img.sharp", { src: previewAddress(id), alt: "", draggable: "false" });
    image.decode().catch(() => image.remove());
    this.previews.delete(id);
    this.previews.set(id, image);
    if (this.previews.size > PREVIEWS_KEPT) {
      const [[oldest, unwanted]] = this.previews;
      unwanted.removeAttribute("src");
      this.previews.delete(oldest);
    }
    return image;
  }

  /** Resolves once the sharp picture is there, or cannot be had. */
  show(id, shape) {
    this.clear();
    const small = el("img", { src: thumbnailAddress(id), alt: "", draggable: "false", onerror: () => small.remove() });
    this.sharp = this.preview(id);
    this.figure = new Figure(shape, small, this.sharp);
    fill(this.element, this.figure.element);
    return this.sharp.decode().catch(() => {});
  }

  /** A video starts at the frame that matched, if one did. */
  describe(facts, isMatchedFrame) {
    this.sharp.alt = altText(facts);
    this.figure.setShape(facts.size[0] / facts.size[1]);
    if (facts.moment === null || facts.absence || this.video) return;
    this.video = player(facts, isMatchedFrame ? facts.moment : 0);
    this.video.onplay = () => this.figure.element.classList.add("playing");
    this.figure.marks.before(this.video);
  }

  clear() {
    if (this.video) {
      this.video.onerror = null;
      this.video.removeAttribute("src");
      this.video.load(); // This ends its download.
    }
    [this.video, this.isZoomed, this.wasClicked] = [null, false, false];
    this.element.classList.remove("zoomed");
    fill(this.element);
  }

  toggleZoom(event) {
    if (this.video) return;
    this.isZoomed = !this.isZoomed;
    this.element.classList.toggle("zoomed", this.isZoomed);
    this.figure.element.style.scale = this.isZoomed ? ZOOM : 1;
    this.aim(event);
  }

  aim({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    const [across, down] = [(clientX - left) / width, (clientY - top) / height];
    this.figure.element.style.transformOrigin = `${100 * across}% ${100 * down}%`;
  }
}
