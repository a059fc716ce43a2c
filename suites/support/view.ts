import { onTestFinished, vi } from 'vitest'

/** For the running test, cells get the project itself, so that they can signal through files in it. */
export function letCellsWrite() {
  const before = process.env.ISOMATRIX_VIEW
  vi.stubEnv('ISOMATRIX_VIEW', 'off')
  onTestFinished(() => void vi.stubEnv('ISOMATRIX_VIEW', before))
}
