import { defineConfig } from "vite";

const server = process.env.POTHIK_URL ?? "http://127.0.0.1:8080";

export default defineConfig({
  oxc: { jsx: { runtime: "automatic", importSource: "preact" } },
  worker: { format: "es" },
  server: { proxy: { "/v1": { target: server, ws: true }, "/osrm": server } },
  build: {
    // The content security policy allows no inline script or style.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    chunkSizeWarningLimit: 1200,
    reportCompressedSize: false,
    rolldownOptions: {
      input: {
        console: "index.html",
        ride: "ride.html",
        drive: "drive.html",
        share: "share.html",
        worker: "src/worker.ts",
      },
      // A service worker's address must not change between builds.
      output: { entryFileNames: ({ name }) => (name === "worker" ? "worker.js" : "assets/[name]-[hash].js") },
    },
  },
});
