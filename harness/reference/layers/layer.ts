/** A kernel's name and arguments, in the one form that every layer takes. */
export interface KernelRequest {
  kernel: string
  shape: number[]
  doubles: Float64Array[]
  floats: Float32Array[]
}

export type KernelValues = Float64Array | Float32Array

/** What a fork-unsafe layer does in a forked child. `ignore` lets it hang, as its runtime does unguarded. */
export type OnFork = 'abort' | 'throw' | 'ignore'

/** A loaded layer. Given 0 threads, it works on the calling thread and does not touch its pool. */
export interface Layer {
  vendor(): string
  /** Sizes the process's pool, unless another thread already has, and returns its size. */
  sizePool(threads: number): number
  run(request: KernelRequest, threads: number, onFork: OnFork): KernelValues
  runAsync(request: KernelRequest, threads: number, onFork: OnFork): Promise<KernelValues>
}

/** A layer without a pool. Its async calls run later, on the calling thread. */
export function singleThreaded(vendor: string, run: (request: KernelRequest) => KernelValues): Layer {
  return {
    vendor: () => vendor,
    sizePool: () => 1,
    run,
    async runAsync(request) {
      // As on the other layers, the caller may reuse its arrays at once.
      const doubles = request.doubles.map((values) => values.slice())
      const floats = request.floats.map((values) => values.slice())
      await Promise.resolve()
      return run({ ...request, doubles, floats })
    },
  }
}
