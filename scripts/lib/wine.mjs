// Runs Windows programs under the Wine that scripts/install-wine.mjs sets up.
import { join } from 'node:path'

export const WINE = '/usr/lib/wine/wine64'
export const MINGW = 'x86_64-w64-mingw32'

/**
 * A path as Windows programs see it.
 * @param {string} path
 */
export const windowsPath = (path) => `Z:${path.replaceAll('/', '\\')}`

/**
 * How to run a program with no network. Afterwards, the server of this prefix is stopped with all that it still runs.
 * @param {string} folder What scripts/install-wine.mjs printed.
 * @param {string[]} words
 */
export function underWine(folder, words) {
  const script = `${WINE} "$@"; code=$?; wineserver -k; wineserver -w; exit $code`
  const unshare = ['unshare', ...(process.getuid?.() === 0 ? [] : ['--map-current-user']), '--net']
  const inherited = Object.entries(process.env).filter(([name]) => ['PATH', 'HOME'].includes(name))
  const env = {
    ...Object.fromEntries(inherited),
    LANG: 'C.UTF-8',
    WINEPREFIX: join(folder, 'prefix'),
    WINEPATH: windowsPath(join(folder, 'node/bin')),
    WINEDEBUG: '-all',
    // Wine would offer to download .NET and a browser, and would hold a crashed process for its debugger.
    WINEDLLOVERRIDES: 'mscoree,mshtml=;winedbg.exe,winemenubuilder.exe=d',
  }
  return { command: [...unshare, 'sh', '-c', script, 'sh', ...words], env }
}
