// Work of which each piece starts from where the last one led, as when a key is pressed again.

import { Latest } from "./api.js";

export class Queue {
  constructor() {
    this.runner = new Latest();
    /** @type {Promise<unknown>} */
    this.last = Promise.resolve();
    this.length = 0;
  }

  /** @param {(signal: AbortSignal) => Promise<void>} work */
  add(work) {
    this.length++;
    this.last = this.last.then(() => this.runner.start(work)).finally(() => this.length--);
  }
}
