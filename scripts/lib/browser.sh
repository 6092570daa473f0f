# shellcheck shell=bash
# Sourced after tools.sh. What building and testing the pages needs.

provide_node() {
  # Vite needs `require(esm)`, which came with Node 20.19 and 22.12.
  if ! command -v npm >/dev/null || ! node -e 'process.exit(process.features.require_module ? 0 : 1)'; then
    use_package nodejs=22
  fi
}

# Run in the pages' folder. Exports CHROMIUM, unless the browser is Playwright's own download.
provide_chromium() {
  CHROMIUM=${CHROMIUM:-$(command -v chromium || command -v google-chrome || true)}
  if [ -z "$CHROMIUM" ] && grep -qsx ID=debian /etc/os-release && [ "$(id -u)" = 0 ]; then
    apt-get update --quiet
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --no-install-recommends chromium fonts-dejavu-core
    CHROMIUM=$(command -v chromium)
  fi
  if [ -n "$CHROMIUM" ]; then export CHROMIUM; else npx playwright install --with-deps chromium; fi
}
