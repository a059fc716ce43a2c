/** Extra certificates double Node's start-up time, and the suites start thousands of processes. */
export const QUICK_START = { NODE_EXTRA_CA_CERTS: '', DOWNLOAD_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? '' }

/** Gives them back, in a test file that downloads packages. */
export function restoreCertificates() {
  process.env.NODE_EXTRA_CA_CERTS ||= process.env.DOWNLOAD_CA_CERTS ?? ''
}
