/** First in, first out, with cheap removal near the front. `Array.shift` copies the whole of a long array. */
export class Fifo<T> {
  #items: (T | undefined)[] = []
  #start = 0

  get size(): number {
    return this.#items.length - this.#start
  }

  push(item: T): void {
    this.#items.push(item)
  }

  at(index: number): T | undefined {
    return this.#items[this.#start + index]
  }

  remove(index = 0): T | undefined {
    if (index >= this.size) return undefined
    const item = this.at(index)
    for (let to = this.#start + index; to > this.#start; to--) this.#items[to] = this.#items[to - 1]
    this.#items[this.#start++] = undefined
    if (this.#start > this.size) {
      this.#items = this.#items.slice(this.#start)
      this.#start = 0
    }
    return item
  }
}
