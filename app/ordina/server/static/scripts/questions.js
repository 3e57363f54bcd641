// The questions that the page offers, and the analysis that answers each for each kind of input.

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} description
 * @property {string} action The label of the button that runs it.
 * @property {Record<string, string>} analyses By kind of input.
 * @property {string[]} mainFields The options shown outside the advanced section.
 */

/** @param {string} analysis */
function acceptAnyInput(analysis) {
  return { observations: analysis, rankings: analysis, dissimilarities: analysis };
}

/** @type {Record<string, Question>} */
export const QUESTIONS = {
  map: {
    title: "Map",
    description: "Draw the rows so that similar ones are close (NMDS).",
    action: "Draw the map",
    analyses: acceptAnyInput("nmds"),
    mainFields: ["metric", "group"],
  },
  segments: {
    title: "Segments",
    description: "Find clusters of rows, and what sets each apart.",
    action: "Find segments",
    analyses: acceptAnyInput("clusters"),
    mainFields: ["metric", "clusters", "row_weights"],
  },
  differences: {
    title: "Group differences",
    description: "Test whether known groups differ (PERMANOVA).",
    action: "Run the test",
    analyses: acceptAnyInput("permanova"),
    mainFields: ["metric", "group", "strata", "pairwise"],
  },
  consensus: {
    title: "Consensus",
    description: "Combine rankings into one overall order.",
    action: "Find the consensus",
    analyses: { rankings: "consensus" },
    mainFields: ["group", "row_weights"],
  },
  distances: {
    title: "Distances",
    description: "Compute how far apart every two rows are.",
    action: "Compute distances",
    analyses: { observations: "distances", rankings: "ranking_distances" },
    mainFields: ["metric"],
  },
};

/** @type {Record<string, string>} */
export const FUNCTION_NAMES = {
  nmds: "fit_nmds",
  clusters: "fit_clusters",
  permanova: "run_permanova",
  consensus: "find_consensus",
  distances: "compute_distances",
  ranking_distances: "compute_ranking_distances",
};

/** @param {Inspection} inspection */
export function getInputKind({ input }) {
  if (input === "ranks" || input === "orderings") return "rankings";
  return input.endsWith("similarities") ? "dissimilarities" : "observations";
}
