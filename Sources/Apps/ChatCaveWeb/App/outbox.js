import { api, newKey, persist } from "./api.js";

/** What the user has sent and the server has not yet stored. It goes in order, through outages, and is stored once. */
export class Outbox {
  /** Each has `room` and `text`, and may get `isDelayed`, `error` or, once it is stored, `id`. */
  letters = [];
  #queue = Promise.resolve();
  #onChange;

  /** `onChange` is given the letter that has changed. */
  constructor(onChange) { this.#onChange = onChange; }

  add(room, text) {
    const letter = { room, text, key: newKey(), isDelayed: this.letters.some((other) => other.isDelayed) };
    this.letters.push(letter);
    this.#onChange(letter);
    this.#queue = this.#queue.then(() => this.#deliver(letter));
  }

  remove(isDone) {
    this.letters = this.letters.filter((letter) => !isDone(letter));
  }

  async #deliver(letter) {
    const attempt = () =>
      api.post(letter.room, letter.text, letter.key).catch((error) => {
        letter.isDelayed = true;
        this.#onChange(letter);
        throw error;
      });
    try {
      letter.id = (await persist(attempt)).id;
    } catch (error) {
      letter.error = error.message;
    }
    letter.isDelayed = false;
    this.#onChange(letter);
  }
}
