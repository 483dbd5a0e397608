// Numbers and names as people read them.

function formatter(roundingMode, digits) {
  const options = { maximumSignificantDigits: digits, roundingMode };
  const plain = new Intl.NumberFormat("en", options);
  const scientific = new Intl.NumberFormat("en", { ...options, notation: "scientific" });
  return (value) => {
    if (value == null) return "–";
    const size = Math.abs(value);
    const format = size === 0 || (size >= 1e-4 && size < 1e7) ? plain : scientific;
    return format.format(Number(value.toPrecision(14))).replace("E", "e");
  };
}

const nearest = formatter("halfExpand", 4);

export const number = (value) => (Number.isSafeInteger(value) ? value.toLocaleString("en") : nearest(value));

/** Rounded up as in the service's statements, so that what is shown is still a bound. */
export const bound = formatter("ceil", 4);

export const lowerBound = formatter("floor", 4);

export const percent = (share, format = nearest) => `${format(100 * share)}%`;

export const words = (name) => name.replace(/[_-]/g, " ").replace(/^./, (first) => first.toUpperCase());

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const moment = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "short", timeStyle: "medium" });

export const GUARANTEES = {
  high_probability: "With probability 1 − δ",
  expectation: "In expectation",
  deterministic: "Deterministic",
  estimate: "Estimate, not a bound",
  rate_only: "Rate, not a bound",
};
