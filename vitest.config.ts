import { defineConfig } from "vitest/config";

// Tests start real processes and wait on conditions, so these timeouts only bound a hang.
const timeouts = { testTimeout: 120_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: "local",
          include: ["test/**/*.test.ts"],
          exclude: ["test/real/**", "test/package/**", "test/soak/**"],
          ...timeouts,
        },
      },
      {
        // The command line's and the hooks' tests again, through the front end and `mesh up`.
        test: {
          name: "warm",
          include: [
            "test/core/{cli,conversation,delivery,identity}.test.ts",
            "test/clients/{hooks,waking,printed-mail,unseen-mail}.test.ts",
            "test/brain/gathering.test.ts",
            "test/team/crossed-waits.test.ts",
            "test/memory/recall.test.ts",
          ],
          env: { MESH_TEST_WARM: "1" },
          ...timeouts,
        },
      },
      { test: { name: "package", include: ["test/package/**/*.test.ts"], ...timeouts } },
      { test: { name: "soak", include: ["test/soak/**/*.test.ts"], ...timeouts } },
      { test: { name: "real", include: ["test/real/**/*.test.ts"], ...timeouts } },
      {
        // The dashboard's tests again.
        test: {
          name: "firefox",
          include: ["test/real/dashboard/*.test.ts"],
          env: { MESH_TEST_BROWSER: "firefox" },
          ...timeouts,
        },
      },
    ],
  },
});
