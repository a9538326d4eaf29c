// Making elements. Every string becomes a text node, so nothing from a trace is ever markup.

/** @typedef {Node | string} Child */

/** @param {string} selector */
export function find(selector) {
  const found = document.querySelector(selector);
  if (!(found instanceof HTMLElement)) throw new Error(`the page lacks ${selector}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} colour */
export function swatch(colour) {
  const element = make("span", "swatch");
  element.style.background = colour;
  return element;
}

/**
 * Makes an element answer to the mouse and to the keyboard.
 * @param {HTMLElement} element
 * @param {() => void} action
 */
export function onActivate(element, action) {
  element.tabIndex = 0;
  element.addEventListener("click", action);
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter") action();
  });
}

/**
 * Sizes a canvas in CSS pixels, sharp on any screen, and clears it.
 * @param {HTMLElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshContext(canvas, width, height) {
  const context = canvas instanceof HTMLCanvasElement && canvas.getContext("2d");
  if (!context) throw new Error("the browser has no canvas");

  const scale = devicePixelRatio;
  const [across, down] = [Math.round(width * scale), Math.round(height * scale)];
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  context.setTransform(scale, 0, 0, scale, 0, 0);
  context.clearRect(0, 0, width, height);
  context.textBaseline = "middle";
  context.imageSmoothingEnabled = false;
  return context;
}

/**
 * A function that runs the work once before the next frame, however often it is called.
 * @param {() => void} work
 */
export function oncePerFrame(work) {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      work();
    });
  };
}

/**
 * Follows a pointer that has just been pressed, until it is let go.
 * @param {PointerEvent} press
 * @param {(event: PointerEvent) => void} onDrag
 * @param {(hasMoved: boolean) => void} onRelease
 */
export function followDrag(press, onDrag, onRelease) {
  const finished = new AbortController();
  const options = { signal: finished.signal };
  let hasMoved = false;

  press.preventDefault();
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  addEventListener(
    "pointermove",
    (event) => {
      const distance = Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY);
      hasMoved = hasMoved || distance > 3;
      if (hasMoved) onDrag(event);
    },
    options,
  );
  addEventListener("pointercancel", () => finished.abort(), options);
  addEventListener(
    "pointerup",
    () => {
      finished.abort();
      onRelease(hasMoved);
    },
    options,
  );
}

/**
 * Shows lines beside the pointer, or hides the tooltip if there are none.
 * @param {MouseEvent} pointer
 * @param {Child[]} lines
 */
export function showTooltip(pointer, lines) {
  const tooltip = find("#tooltip");
  tooltip.hidden = !lines.length;
  tooltip.replaceChildren(...lines.map((line) => make("div", "", line)));

  const left = Math.min(pointer.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
  tooltip.style.left = `${Math.max(left, 0)}px`;
  tooltip.style.top = `${pointer.clientY + 16}px`;
}

/**
 * @param {string} title
 * @param {string} text
 */
export function showMessage(title, text) {
  find("#message h2").textContent = title;
  find("#message pre").textContent = text;
  /** @type {HTMLDialogElement} */ (find("#message")).showModal();
}
