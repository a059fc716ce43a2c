/**
 * Extra certificates double Node's start-up time, and the suites start thousands of processes. Tests run without them;
 * one that downloads a package passes `withCertificates()` to its command.
 */
export const QUICK_START = { NODE_EXTRA_CA_CERTS: '', DOWNLOAD_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? '' }

export const withCertificates = () => ({ NODE_EXTRA_CA_CERTS: process.env.DOWNLOAD_CA_CERTS ?? '' })
