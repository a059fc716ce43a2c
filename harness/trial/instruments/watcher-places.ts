// Gives names and source lines to the places that the watcher records.
import { inspectBinary } from '../../host/elf.js'
import type { Place } from '../../host/host.js'
import type { Stack } from '../../model/stack.js'
import type { Place as WatcherPlace } from '../../model/watcher-protocol.js'
import { describeFrames } from '../stacks.js'

/** The frames of a stack. Node's own are named too, but only others get source lines. */
export async function describePlaces(
  places: (WatcherPlace | null)[],
): Promise<Required<Pick<Stack, 'frames' | 'nativeFrames'>>> {
  const known = places.filter((place) => place !== null)
  const named = new Map<WatcherPlace, Place>()
  for (const library of new Set(known.map((place) => place.library))) {
    const own = known.filter((place) => place.library === library)
    // A return address is looked up one byte earlier, within the call that it follows.
    const facts = await inspectBinary(
      library,
      own.map(({ offset }) => offset - 1),
    )
    for (const [index, place] of own.entries()) {
      const found = facts?.functions[index]
      const { offset, fileAddress } = place
      const name = found && { function: [found[0], found[1] + 1] as [string, number] }
      named.set(place, { address: '', code: true, library, offset, lineAddress: fileAddress - 1, ...name })
    }
  }
  return describeFrames(known.map((place) => named.get(place) as Place))
}
