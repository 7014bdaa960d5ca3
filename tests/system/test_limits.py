"""Past a limit, the refusal is cheap: each service here has a cap on its memory and its processor time."""
import resource
import zlib

import grpc
import pytest
from PIL import Image

from api import Code, fails, field, pb, shown
from harness import OPTIMISED
from image_files import grey_png, png_chunk, saved, tiff_of
from servers import wait_for
from site_fixture import Site

MIB = 1 << 20
# What k8s/base allows each.
MEMORY = {"coordinator": 1024 * MIB, "preprocess": 1024 * MIB}
SECONDS_A_REQUEST = 5


@pytest.fixture(scope="module")
def running_site(tmp_path_factory, hands):
    """The optimised build, since the sanitizers need terabytes of address space."""
    site = Site(tmp_path_factory.mktemp("site"), binary=OPTIMISED, config={"preprocess": {"threads": 4}}).start()
    site.admin.enrol("a", hands[0].enrol)
    yield site
    site.stop()


@pytest.fixture
def capped(running_site, hands):
    """A service that passes a cap dies, and the verification at the end fails."""
    for name, memory in MEMORY.items():
        pid = running_site.processes[name].pid
        with open(f"/proc/{pid}/stat") as stat, open(f"/proc/{pid}/statm") as pages:
            seconds = sum(map(int, stat.read().split()[13:15])) // 100
            _, resident, *_, reserved, _ = map(int, pages.read().split())
        # Stacks and BLAS buffers are reserved and mostly never touched.
        untouched = (reserved - resident) * resource.getpagesize()
        resource.prlimit(pid, resource.RLIMIT_DATA, (untouched + memory, resource.RLIM_INFINITY))
        resource.prlimit(pid, resource.RLIMIT_CPU, (seconds + 1 + SECONDS_A_REQUEST, resource.RLIM_INFINITY))
    yield running_site.admin
    assert running_site.admin.verify("a", hands[0].probes[0]).accepted


def send(api, request, **options):
    return api.channel.unary_unary("/veingate.v1.SubjectService/Enrol")(request, timeout=120, **options)


@pytest.mark.parametrize(
    "part, count",
    [(field(2, b""), 1_100_000), (field(2, b""), 60_000_000), (b"\x78\x01", 60_000_000)],
    ids=["just-too-many", "empty", "unknown"],
)
def test_countless_parts(capped, part, count):
    with fails(Code.RESOURCE_EXHAUSTED, "too many parts"):
        send(capped, part * count)


def test_one_part_sent_over_and_over(capped):
    """Protobuf merges the copies, each time into a longer list."""
    number = pb.VerifyRequest.DESCRIPTOR.fields_by_name["presentation"].number
    request = field(number, shown(b"").SerializeToString()) * 200_000
    with fails(Code.RESOURCE_EXHAUSTED, "too many parts"):
        capped.channel.unary_unary("/veingate.v1.AccessService/Verify")(request)


@pytest.mark.parametrize("size", [129 * MIB, 1200 * MIB])
def test_a_message_past_the_limit(capped, size):
    with fails(Code.RESOURCE_EXHAUSTED):
        send(capped, bytes(size))


def test_a_small_message_that_inflates_past_the_limit(capped):
    with fails(Code.RESOURCE_EXHAUSTED, "inflates to more than"):
        send(capped, bytes(600 * MIB), compression=grpc.Compression.Gzip)


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_a_compressed_request_is_answered(capped, hands, compression):
    plain_file = saved(Image.open(hands[0].probes[0]), "BMP")
    request = pb.VerifyRequest(subject="a", presentation=shown(plain_file))
    assert capped.method("Verify")(request, compression=compression).decision.accepted


def test_the_largest_requests_fit_side_by_side(capped):
    largest = saved(Image.new("L", (5000, 5000)), "BMP")
    request = pb.VerifyRequest(subject="a", presentation=shown(largest))
    calls = [capped.method("Verify").future(request) for _ in range(3)]
    assert all(call.result().retry.message for call in calls)


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.NoCompression])
def test_a_crowd_of_large_requests(capped, running_site, compression):
    """Each is within the limits, and together they are more than the pod has."""
    request = pb.VerifyRequest(subject="a", presentation=shown(*[bytes(30 * MIB)] * 2))
    with running_site.frozen("preprocess"):
        calls = [capped.method("Verify").future(request, compression=compression) for _ in range(12)]
        wait_for(lambda: sum(call.done() for call in calls) >= 8)
    assert Code.RESOURCE_EXHAUSTED in [call.code() for call in calls]


def tiff_of_one_tile(side):
    tile = zlib.compress(bytes(side * side), 1)
    tags = {256: 64, 257: 64, 258: 8, 259: 8, 262: 1, 277: 1, 322: side, 323: side, 324: 256, 325: len(tile)}
    return tiff_of(tags, tile)


def with_endless_scans():
    file = saved(Image.new("L", (5000, 5000)), "JPEG", progressive=True)
    return file[:-2] + file[file.rindex(b"\xff\xda"):-2] * 20_000 + file[-2:]


PNG = saved(Image.new("L", (64, 64)), "PNG")
HEADER_END = 33
COSTLY_FILES = {
    "huge-png": lambda: grey_png(15000, 15000, bytes(100)),
    "huge-pgm": lambda: b"P5 60000 60000 255 abc",
    "text-that-inflates": lambda: (
        PNG[:HEADER_END] + png_chunk(b"zTXtk\0\0" + zlib.compress(b"a" * 7_900_000)) * 2000 + PNG[HEADER_END:]
    ),
    "tile-larger-than-the-image": lambda: tiff_of_one_tile(15008),
    "endless-scans": with_endless_scans,
}
WASTEFUL_FILES = {
    "comments-among-the-pixels": lambda: b"P2 4000 1000 255\n" + b"1#a\n" * 4_000_000,
    "comments-in-the-header": lambda: b"P5\n" + b"#a\n" * 5_000_000 + b"1 1 255 a",
    "pages": lambda: b"P5 1 1 255 a" * 2_000_000,
}


@pytest.mark.parametrize("name", COSTLY_FILES)
def test_a_costly_image_is_refused(capped, name):
    with fails(Code.INVALID_ARGUMENT, "the image "):
        capped.verify("a", COSTLY_FILES[name]())


@pytest.mark.parametrize("name", WASTEFUL_FILES)
def test_what_surrounds_the_pixels_costs_little(capped, running_site, name):
    assert capped.Verify(subject="a", presentation=shown(WASTEFUL_FILES[name]())).retry.message
    assert all(line.startswith("{") for line in running_site.log("preprocess").splitlines())


def test_counts_past_their_limits(capped, hands):
    file = hands[0].probes[0]
    with fails(Code.INVALID_ARGUMENT, "16"):
        capped.Verify(subject="a", presentation=shown(*[file] * 17))
    with fails(Code.INVALID_ARGUMENT, "16"):
        capped.enrol("b", [file] * 17)
    with fails(Code.INVALID_ARGUMENT, "256 characters"):
        capped.enrol("b" * 257, [file])
