// Reads the reports in a sanitizer's log.
import { basename } from 'node:path'
import type { NativeFrame, Stack } from '../../model/stack.js'
import type { InstrumentReport } from '../../verdict/evidence.js'

/** Each report keeps its first two stacks. In a race, they are the two accesses. */
export function parseReports(log: string, pid: number): InstrumentReport[] {
  return [...log.matchAll(/(?:WARNING|ERROR): (\w+Sanitizer.*)[\s\S]*?(?:^SUMMARY: (.*)$|(?![\s\S]))/gm)].map(
    ([report, headline, summary]) => ({
      pid,
      summary: summary ?? headline ?? '',
      text: report,
      found: {
        sanitizer: headline?.startsWith('ThreadSanitizer') ? 'thread' : 'address',
        kind: /: (?:attempting )?(data race|[\w-]+)/.exec(summary ?? headline ?? '')?.[1] ?? 'error',
      },
      stacks: [...report.matchAll(/^ *(\S.*)\n((?: +#\d+ .*\n)+)/gm)]
        .slice(0, 2)
        .map(([, title = '', lines = '']) => parseStack(title, lines, pid)),
    }),
  )
}

function parseStack(title: string, lines: string, pid: number): Stack {
  const frames = lines
    .trimEnd()
    .split('\n')
    .map((frame) => frame.replace(/^ +#\d+ +(0x\w+ +(in )?)?/, ''))
  return {
    pid,
    thread: /thread \w+|main thread/.exec(title)?.[0] ?? 'thread',
    ...(title.startsWith('freed by') && { report: { number: 0, freed: true } }),
    state: title.replace(/:$/, ''),
    frames,
    nativeFrames: frames.map(parseFrame),
    jsFrames: [],
    fault: null,
  }
}

/** A sanitizer prints `function file:line (library+0x1f)`, with `<null>` or nothing for a part that it does not know. */
function parseFrame(text: string): NativeFrame {
  const [, rest = text, library = null, offset] = /^(.*)\((.+)\+(0x[\da-f]+)\)(?: \(BuildId: \w+\))?$/.exec(text) ?? []
  const [, name = rest, source] = /^(.*?) ([./].*:\d+|\S+:\d+)$/.exec(rest.trim()) ?? []
  return {
    library,
    function: name.replaceAll('<null>', '').trim() || null,
    offset: offset === undefined ? null : Number(offset),
    source: source === undefined ? null : basename(source).replace(/(:\d+):\d+$/, '$1'),
    unloaded: false,
  }
}
