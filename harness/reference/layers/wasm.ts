import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { distFile } from '../../host/paths.js'
import { type Layer, singleThreaded, type Values } from './layer.js'

interface WasmRequest {
  addDoubles(values: Float64Array): void
  addFloats(values: Float32Array): void
  run(kernel: string, shape: Uint32Array): Values
}

export function loadWasm(): Layer {
  const file = distFile('wasm/kernels.cjs')
  if (!existsSync(file)) throw new Error('the WebAssembly module was not built')
  const wasm: { Request: new () => WasmRequest } = createRequire(import.meta.url)(file)
  return singleThreaded('wasm-bindgen', ({ kernel, shape, doubles, floats }) => {
    const request = new wasm.Request()
    for (const values of doubles) request.addDoubles(values)
    for (const values of floats) request.addFloats(values)
    return request.run(kernel, Uint32Array.from(shape))
  })
}
