import { renameSync, rmSync, writeFileSync } from 'node:fs'

/**
 * Writes a file so that a reader sees all of it or none. `flush` waits until it is on the disk, for readers on other
 * machines. The libraries for this install signal handlers, which a program that imports isomatrix must not get.
 */
export function writeAtomically(file: string, text: string, { flush = false, mode = 0o666 } = {}): void {
  const draft = `${file}.${process.pid}.part`
  try {
    writeFileSync(draft, text, { flush, mode })
    renameSync(draft, file)
  } catch (error) {
    rmSync(draft, { force: true })
    throw error
  }
}
