const audio = document.querySelector("audio");
const timeline = document.querySelector("#timeline");
const playhead = document.querySelector("#playhead");
const words = [...document.querySelectorAll(".word")].map((element) => ({
  element,
  start: Number(element.dataset.start),
  end: Number(element.dataset.end),
}));

function playFrom(seconds) {
  audio.currentTime = seconds;
  audio.play();
}

function showPosition() {
  const now = audio.currentTime;
  for (const { element, start, end } of words) {
    element.classList.toggle("playing", start <= now && now < end);
  }
  playhead.setAttribute("transform", `translate(${now})`);
}

if (audio) {
  audio.addEventListener("timeupdate", showPosition);
  document.querySelector("main").addEventListener("click", ({ target }) => {
    // A drag that selects text ends in a click too.
    if (target.dataset.start && getSelection().isCollapsed) playFrom(Number(target.dataset.start));
  });
  timeline.addEventListener("click", ({ clientX }) => {
    const { left, width } = timeline.getBoundingClientRect();
    playFrom(((clientX - left) / width) * timeline.viewBox.baseVal.width);
  });
}
