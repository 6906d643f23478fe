import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../dist/web",
    emptyOutDir: true,
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 700,
    reportCompressedSize: false,
    license: { fileName: "licenses.md" },
    rollupOptions: {
      // Rollup would open a thousand icons at once, and a container may allow 1,024 open files.
      maxParallelFileOps: 50,
      onwarn(warning, warn) {
        // React libraries say "use client", which means nothing in a page without server rendering.
        if (warning.code !== "MODULE_LEVEL_DIRECTIVE") warn(warning);
      },
    },
  },
});
