// Names the places of a sweep's calls, and finds the addons that a sweep cannot see all of.
import { inspectBinary } from '../../host/elf.js'
import type { NapiCall } from '../../model/sweep.js'
import type { Site } from '../../verdict/sweep-log.js'
import { describePlaces } from '../instruments/watcher-places.js'

/** Reads each binary once for all the sites, and gives a function that describes any of them. */
export async function describeCalls(sites: Site[]): Promise<(site: Site) => NapiCall> {
  const places = sites.flatMap(({ frames }) => frames)
  const { frames } = await describePlaces(places)
  const texts = new Map(places.map((place, index) => [place, frames[index] as string]))
  return (site) => ({ name: site.name, frames: site.frames.flatMap((place) => texts.get(place) ?? []) })
}

/** The binaries that call V8 directly, as those built with NAN do. The watcher does not see such calls. */
export async function usingV8(binaries: string[]): Promise<string[]> {
  const facts = await Promise.all(binaries.map((file) => inspectBinary(file)))
  return binaries.filter((_, index) => facts[index]?.imported.some((symbol) => symbol.startsWith('v8::')))
}
