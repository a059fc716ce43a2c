// The platforms whose binaries are in the package. Each name is a folder of dist/native, as host/paths.ts chooses it.

/** The glibc that Node's own builds need. No packed binary may need a newer one. */
export const OLDEST_GLIBC = '2.28'

/** Rust's target for each. @type {Record<string, string>} */
export const PLATFORMS = {
  'linux-x64': 'x86_64-unknown-linux-gnu',
  'linux-x64-musl': 'x86_64-unknown-linux-musl',
  'linux-arm64': 'aarch64-unknown-linux-gnu',
  'linux-arm64-musl': 'aarch64-unknown-linux-musl',
  'darwin-x64': 'x86_64-apple-darwin',
  'darwin-arm64': 'aarch64-apple-darwin',
  'win32-x64': 'x86_64-pc-windows-msvc',
}

export function thisPlatform() {
  if (process.platform !== 'linux') return `${process.platform}-${process.arch}`
  const { header } = /** @type {{ header: { glibcVersionRuntime?: string } }} */ (process.report.getReport())
  return `linux-${process.arch}${header.glibcVersionRuntime === undefined ? '-musl' : ''}`
}
