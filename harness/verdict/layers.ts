// Faults in which layer did the work: as workers report it, and as their loaded binaries show it.
import { basename } from 'node:path'
import type { Fault } from '../model/trial.js'
import { capitalise, cellFault, faultOf, nameOf, type Shape } from './fault.js'
import type { Observations, Participant } from './observations.js'

/** A binary that the serial run had loaded by the time that `calls` calls had returned. */
export interface RequiredBinary {
  file: string
  calls: number
}

/** `wanted` is the backend's layer. Without one, all workers must agree with the serial baseline or with each other. */
export function layerFaults(
  shape: Shape,
  seen: Observations,
  wanted: string | null,
  reference: string | null,
): Fault[] {
  if (wanted !== null && seen.exports?.hasLayer === false && seen.everyone.some((one) => one.returned.length > 0)) {
    const message = `The backend's layer is "${wanted}", but the workload exports no layer() to confirm it. Export one, or remove \`layer\` from the backend.`
    return [cellFault('wrong-layer', message, { phase: 'call' })]
  }
  const layer = wanted ?? reference ?? commonest(seen.everyone.flatMap((one) => one.layers))
  const source = wanted !== null ? "the backend's" : reference !== null ? "the serial run's" : "the other calls'"
  return seen.everyone.flatMap((one) => {
    const other = one.layers.find((reported) => reported !== layer)
    if (other === undefined) return []
    return faultOf(
      shape,
      one,
      'wrong-layer',
      `${capitalise(nameOf(one))} reported the layer "${other}", not ${source} "${layer}"`,
      { phase: 'call' },
    )
  })
}

export function binaryFaults(shape: Shape, seen: Observations, required: RequiredBinary[]): Fault[] {
  return seen.everyone.flatMap((one) => {
    const missing = required.find(({ file, calls }) => one.returned.length >= calls && !hasLoaded(one, file))
    if (!missing) return []
    const refusal = one.loadErrors.at(-1)?.message
    const message = `${capitalise(nameOf(one))} ran without ${basename(missing.file)}, which the serial run used`
    return faultOf(shape, one, 'wrong-layer', refusal ? `${message}: ${refusal.split('\n')[0]}` : message, {
      phase: 'load',
      detail: refusal ?? null,
    })
  })
}

/**
 * The binaries that every worker must load: those that the first worker loaded in both serial runs. The runs begin with
 * different workers, so a binary that only some inputs need is left out.
 */
export function requiredBinaries(forward: Participant, backward: Participant, iterations: number): RequiredBinary[] {
  return forward.binaries.flatMap(({ file, afterCalls }) => {
    const twin = backward.binaries.find((binary) => binary.file === file)
    return twin ? { file, calls: afterCalls + twin.afterCalls === 0 ? 1 : iterations } : []
  })
}

const hasLoaded = (one: Participant, file: string): boolean => one.binaries.some((binary) => binary.file === file)

function commonest(layers: string[]): string | undefined {
  const count = (layer: string): number => layers.filter((other) => other === layer).length
  return [...new Set(layers)].sort((a, b) => count(b) - count(a))[0]
}
