import picocolors from 'picocolors'
import type { Status } from '../view/status.js'

type Style = (text: string) => string

/** What the place that text goes to can show. */
export interface Terminal {
  columns: number
  /** False for a pipe or a file, where messages stay on one line so that they can be searched for. */
  wraps: boolean
  bold: Style
  dim: Style
  paint: Record<Status, Style>
}

const MIN_COLUMNS = 40

export function terminalOf(stream: NodeJS.WriteStream | null, env: NodeJS.ProcessEnv = process.env): Terminal {
  const { bold, dim, red, green, yellow, cyan } = picocolors.createColors(stream !== null && hasColour(stream, env))
  const columns = stream?.isTTY ? stream.columns || 80 : 80
  return {
    columns: Math.max(MIN_COLUMNS, columns),
    wraps: stream?.isTTY === true,
    bold,
    dim,
    paint: { failed: red, unfinished: yellow, passed: green, expected: cyan, excused: yellow, skipped: dim },
  }
}

/** Whether the stream understands cursor movement. */
export function isInteractive(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv = process.env): boolean {
  return stream.isTTY === true && env.TERM !== 'dumb'
}

function hasColour(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv): boolean {
  if (env.NO_COLOR) return false
  if (env.FORCE_COLOR) return env.FORCE_COLOR !== '0' && env.FORCE_COLOR !== 'false'
  return isInteractive(stream, env)
}
