// What a report says of a workload that gets in its own way.
import { flawWords } from '../../model/flaw.js'
import type { RunResult } from '../../model/result.js'
import { said } from './blocks.js'
import type { Card } from './cards.js'
import { moreOn } from './manual.js'
import { nearPath } from './names.js'

export function flawCards({ check, scan }: RunResult): Card[] {
  return (scan ?? [check])
    .flatMap((one) => one?.flaws ?? [])
    .map((flaw) => {
      const { does, evidence, fix } = flawWords(flaw)
      const { workload, place, kind } = flaw
      const advice = [
        ...said(place && `${nearPath(place.file)}:${place.line}`, 'Your line'),
        ...said(fix, 'Do now'),
        ...said(evidence, `Cause (${kind})`),
        ...moreOn(kind),
      ]
      return { status: 'skipped', subject: `Your workload "${workload}"`, headline: does, advice }
    })
}
