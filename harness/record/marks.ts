// What tells two faults of a stripped binary apart once it has been rebuilt, when their offsets no longer can. It is no
// part of the signature, since a trial may lack it, and two calls may lead to one fault.
import { readFileSync } from 'node:fs'
import { orElse } from '../host/or-else.js'
import { placeOfFrame } from '../installed/makers.js'
import { asSignal } from '../model/ending.js'
import type { Marks } from '../model/finding.js'
import { abortMessageOf } from '../verdict/crash.js'
import type { Facts } from '../verdict/facts.js'
import { collectsGarbage } from '../verdict/frames.js'
import { digest, stablePart } from '../verdict/signature.js'

/** V8 places a call at its `new`, or at the function's name. A source map may move that to the start of the expression. */
const CALL = /^(?:new\s+)?(?:[\w$]+\??\.)*(?!(?:apply|call|construct)\b)([\w$]+)\s*\(/

/** Empty unless the fault lies in a stripped binary. */
export function marksOf(facts: Facts): Marks {
  if (stablePart(facts.fault.signature) === facts.fault.signature) return {}
  return { calledAs: calledAs(facts), endedBy: endedBy(facts) }
}

/** False if a mark that was recorded is among none of those seen. What either side lacks says nothing. */
export function marksAgree(recorded: Marks, seen: Marks[]): boolean {
  return (['calledAs', 'endedBy'] as const).every((key) => {
    const values = seen.flatMap((marks) => marks[key] ?? [])
    return recorded[key] === undefined || values.length === 0 || values.includes(recorded[key])
  })
}

/** A native function has no frame on the JavaScript stack, so its name is read from the line that called it. */
function calledAs({ stack, addon }: Facts): string | undefined {
  // A finalizer runs in whichever call happens to allocate.
  if (!stack || !addon?.isActive || collectsGarbage(stack.nativeFrames)) return undefined
  const place = placeOfFrame((stack.work ?? stack).jsFrames.find((frame) => !frame.includes('isomatrix:')) ?? '')
  if (place === null) return undefined
  const line = orElse('', () => readFileSync(place.file, 'utf8')).split('\n')[place.line - 1] ?? ''
  const isMidWord = /[\w$]/.test(line[place.column - 2] ?? '')
  return isMidWord ? undefined : CALL.exec(line.slice(place.column - 1))?.[1]
}

function endedBy(facts: Facts): string | undefined {
  // What is quoted, or follows a colon, is mostly the input.
  const message = abortMessageOf(facts)?.text.replace(/".*?"|'.*?'|: .*/g, '')
  if (message) return `#${digest(message)}`
  const signal = asSignal(facts.fault.signal)
  // A bad address gives either signal. An instrument or the allocator may abort over the same use.
  if (signal === 'SIGSEGV' || signal === 'SIGBUS') return 'bad-address'
  return signal === 'SIGFPE' ? 'arithmetic' : undefined
}
