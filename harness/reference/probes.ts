// Regions that compute nothing and show how a pool behaves. Only threaded layers have them, and they are not public.
import { type KernelOptions, run, runAsync } from './dispatch.js'
import type { KernelRequest } from './layers/layer.js'

const request = (kernel: string, shape: number[]): KernelRequest => ({ kernel, shape, doubles: [], floats: [] })

export const probe = (kernel: string, shape: number[], options?: KernelOptions) =>
  run(request(kernel, shape), options)[0]
export const probeAsync = (kernel: string, shape: number[]) => runAsync(request(kernel, shape))
