"""Simulated hardships for real frames. Each takes a Capture, and gives a frame and the 2x3 map onto it."""
import cv2
import numpy as np

UNMOVED = np.eye(3)[:2]


class Capture:
    """A frame and what `inspect` found in it. x and y are each pixel's place on the hand, in spans."""

    def __init__(self, frame, found, seed):
        self.frame, self.found, self.random = frame, found, np.random.default_rng(seed)
        left, _, right = np.array(found["valleys"])
        across = right - left
        self.span = np.hypot(*across)
        turn = np.array([across, [-across[1], across[0]]]) / self.span
        self.upright = np.c_[turn, -turn @ (left + right) / 2]
        self.rows, self.columns = np.indices(frame.shape, np.float32)
        self.x, self.y = (a * self.columns + b * self.rows + c for a, b, c in self.upright / self.span)
        self.skin = np.median(frame[(abs(self.x) < 0.6) & (abs(self.y - 0.7) < 0.6)])


def relit(pixels):
    return np.clip(pixels, 0, 255).astype(np.uint8), UNMOVED


def turned(capture, degrees, scale=1, grow=False, border=cv2.BORDER_CONSTANT):
    size = np.array(capture.frame.shape[::-1])
    move = cv2.getRotationMatrix2D(tuple(size / 2), degrees, scale)
    canvas = (abs(move[:, :2]) @ size).astype(int) if grow else size
    move[:, 2] += (canvas - size) / 2
    return cv2.warpAffine(capture.frame, move, tuple(map(int, canvas)), borderMode=border), move


def resized(capture, longer_side):
    k = longer_side / max(capture.frame.shape)
    frame = cv2.resize(capture.frame, None, fx=k, fy=k, interpolation=cv2.INTER_AREA if k < 1 else cv2.INTER_LINEAR)
    return frame, np.c_[k * np.eye(2), [(k - 1) / 2] * 2]


def mirrored(capture):
    return capture.frame[:, ::-1], np.array([[-1, 0, capture.frame.shape[1] - 1], [0, 1, 0]])


def cropped(capture, above=2.0, thumb_side=2.0):
    left = thumb_side if capture.found["hand"] == "left" else 2
    move = capture.upright + capture.span * np.array([[0, 0, left], [0, 0, above]])
    size = int((2 + thumb_side) * capture.span), int((above + 2.3) * capture.span)
    return cv2.warpAffine(capture.frame, move, size), move


def lit_from_one_side(capture):
    angle = capture.random.uniform(0, 2 * np.pi)
    along = (capture.columns * np.cos(angle) + capture.rows * np.sin(angle)) / max(capture.frame.shape)
    return relit(capture.frame * np.exp(2.5 * (along - along.mean())) * 100 / capture.skin)


def in_front_of(capture, background):
    """The hand, at a grey level of 100, over another background."""
    dark = np.percentile(capture.frame, 25)
    hand = np.clip(6 * (cv2.GaussianBlur(capture.frame, (0, 0), 1) - dark) / (capture.skin - dark) - 0.8, 0, 1)
    return relit(hand * capture.frame * 100 / capture.skin + (1 - hand) * background)


def cluttered(capture, brightest):
    random, size = capture.random, np.array(capture.frame.shape[::-1])
    scene = np.full(capture.frame.shape, random.uniform(0, brightest), np.float32)
    for shape in range(60):
        start = random.uniform(0, size)
        ends = [tuple(map(int, point)) for point in (start, start + random.normal(0, size[0] / 7, 2))]
        if shape % 2:
            cv2.rectangle(scene, *ends, random.uniform(0, brightest), cv2.FILLED)
        else:
            cv2.line(scene, *ends, random.uniform(0, brightest), int(random.integers(2, size[0] // 20)))
    return in_front_of(capture, cv2.GaussianBlur(scene, (0, 0), 2))


def ringed(capture):
    ring = (abs(capture.x - capture.random.choice([-0.25, 0.25])) < 0.26) & (abs(capture.y + 0.33) < 0.06)
    return relit(np.where(ring, capture.random.choice([10, 255]), capture.frame))


def sleeved(capture):
    cloth = capture.random.choice([15, 120, 250]) * (0.8 + 0.2 * np.sin(25 * capture.x))
    return relit(np.where((capture.y > 1.85) & (abs(capture.x) < 1.3), cloth, capture.frame))


def glaring(capture):
    spots = capture.random.uniform([-1.5, -1, 0.08], [1.5, 2, 0.2], (3, 3)).astype(np.float32)
    return relit(capture.frame + sum(400 * np.exp(-((capture.x - x) ** 2 + (capture.y - y) ** 2) / radius ** 2)
                                     for x, y, radius in spots))


def fingers_nearly_together(capture):
    thicker = cv2.dilate(capture.frame, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(capture.span / 14) | 1,) * 2))
    return relit(np.where((capture.y < -0.2) & (abs(capture.x) < 0.75), thicker, capture.frame))


HARDSHIPS = {
    "turned 90": lambda capture: turned(capture, 90, grow=True),
    "turned 180": lambda capture: turned(capture, 180),
    "turned 37, black corners": lambda capture: turned(capture, 37, grow=True),
    "turned 37, scaled 0.6": lambda capture: turned(capture, 37, 0.6, border=cv2.BORDER_REPLICATE),
    "mirrored": mirrored,
    "320 pixels long": lambda capture: resized(capture, 320),
    "2592 pixels long": lambda capture: resized(capture, 2592),
    "fingers cut to stubs": lambda capture: cropped(capture, above=0.5),
    "thumb cut off": lambda capture: cropped(capture, thumb_side=1.05),
    "fingers nearly together": fingers_nearly_together,
    "ring": ringed,
    "sleeve or watch": sleeved,
    "glare": glaring,
    "gamma 0.5": lambda capture: relit(255 * (capture.frame / 255) ** 0.5),
    "palm at grey 25": lambda capture: relit(capture.frame * (25 / capture.skin)),
    "palm at grey 235": lambda capture: relit(capture.frame * (235 / capture.skin)),
    "lit from one side": lit_from_one_side,
    "noise of 12 levels": lambda capture: relit(capture.frame + capture.random.normal(0, 12, capture.frame.shape)),
    "bright background": lambda capture: in_front_of(capture, 220),
    "dim clutter": lambda capture: cluttered(capture, 60),
    "clutter as bright as the hand": lambda capture: cluttered(capture, 160),
}
