"""The page, in headless Chromium, on stores that real jobs wrote."""

import contextlib
import glob
import os
import select
import socket
import socketserver
import threading
import unittest

import numpy
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from browser import Browser
from site_under_test import MARKUP, PATIENCE, Site, until

LOWEST, HIGHEST, NAN = [36, 18, 84], [250, 232, 60], [255, 40, 130]


def holds_pruned_files(pid):
    for path in glob.glob(f"/proc/{pid}/fd/*"):
        with contextlib.suppress(FileNotFoundError):
            if os.readlink(path).endswith(".db (deleted)"):
                return True
    return False


class Tunnel(socketserver.BaseRequestHandler):
    """Passes bytes on unchanged, as ssh -L does."""

    def handle(self):
        with socket.create_connection(self.server.far_end) as far, contextlib.suppress(ConnectionError):
            other = {far: self.request, self.request: far}
            while data := (source := select.select(other, [], [])[0][0]).recv(1 << 16):
                other[source].sendall(data)


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.site = Site(cls.addClassCleanup)
        cls.page = Browser(cls.site)
        cls.site.run("gallery")
        cls.site.run("specimen", "blowup", CKPT_KEEP="2")
        cls.site.save_zoo()
        cls.site.save_blocks("blocks", "C")
        cls.site.save_blocks("fortran", "F")

    def tearDown(self):
        self.assertEqual(self.page.errors(), [])

    def reads(self, keys, text):
        self.page.find(".plot").send_keys(keys)
        self.assertEqual(self.page.text(".readout"), text)

    def test_a_heat_map_is_read_and_zoomed_by_pointer(self):
        self.page.open(job="blocks", region="field", slice="3, 20:29, 100:109")
        self.assertEqual([self.page.pixel(0, 0), self.page.pixel(8, 8)], [LOWEST, HIGHEST])
        self.assertNotIn("Downsampled", self.page.text("#display"))
        ActionChains(self.page.driver).move_to_element(self.page.find("canvas")).perform()
        self.page.expect(".readout", "field[3, 24, 104] = 3024104")
        cell = self.page.find("canvas").size["width"] // 9
        ActionChains(self.page.driver).click_and_hold().move_by_offset(2 * cell, cell).release().perform()
        until(lambda: self.page.find("#slice").get_property("value") == "3, 24:26, 104:107", "the zoom")

    def test_planes_of_a_parallel_array_in_both_orders(self):
        for job in ("blocks", "fortran"):
            self.page.open(job=job, region="field")
            self.page.find(".plot")
            Select(self.page.find("#plane")).select_by_value("0,2")
            self.page.find("#index-1").send_keys(Keys.END)
            self.page.expect("#at-1", "49")
            self.page.find("#display[aria-busy=false]")
            self.reads(Keys.DOWN, "field[21, 49, 150] = 21049150")
            self.page.find("#tab-values").click()
            self.page.expect(".values", "1 1049000 1049001 1049002")

    def test_each_ranks_own_region(self):
        self.page.open(job="blocks", region="own", tab="values")
        self.page.expect("#region-type", "[1]")
        self.page.find("#rank").send_keys(Keys.UP, Keys.TAB)
        self.page.expect(".values", "0 1 1 0")

    def test_a_nan_is_found_on_another_rank(self):
        self.site.save_blocks("spoilt", "C", bumps=("0", "nan"))
        self.page.open(job="spoilt", region="field", rank=0)
        self.page.find("#find-nan").click()
        self.page.expect("#notice", "[0, 0, 0] of rank 1")
        self.page.expect(".readout", "field[0, 0, 0] = nan")

    def test_on_a_slow_link_no_control_shows_before_it_works(self):
        self.page.driver.set_network_conditions(latency=150, throughput=1 << 30)
        self.addCleanup(self.page.driver.delete_network_conditions)
        self.page.open(job="gallery", region="ramp")
        dead = set()

        def drawn():
            dead.update(self.page.script("""return [...document.querySelectorAll('#app :is(button, input, select)')]
                .filter((e) => e.checkVisibility() && !e.disabled && !(e.onclick || e.onchange || e.oninput))
                .map((e) => e.id)"""))
            return self.page.count("canvas")

        until(drawn, "the picture")
        self.assertEqual(dead, set())

    def test_a_single_column_is_a_line_and_a_scale_can_be_held(self):
        self.page.open(job="gallery", region="ramp", slice=":9, 5:6")
        self.assertEqual(self.page.find(".plot").get_attribute("aria-label"), "Line plot of ramp")
        self.page.open(job="blocks", region="field", slice="0")
        self.assertEqual(self.page.pixel(0, 0), LOWEST)
        self.page.find("#hold").click()
        self.page.find("#index-0").send_keys(Keys.RIGHT)
        until(lambda: self.page.pixel(0, 0) == HIGHEST, "the next plane, on the first one's scale")

    def test_awkward_numbers(self):
        self.page.open(job="gallery", region="constant")
        self.page.expect("#display", "Every value shown is 2.5.")
        self.page.expect("#snapshot-facts", "step 9,223,372,036,854,775,806")
        self.page.expect("#regions", "4611686018427387904 4611686018427387967", "18446744073709551615")
        self.page.open(job="gallery", region="nans")
        self.page.expect("#display", "No value shown is finite.", "NaN × 64")
        self.assertEqual(self.page.pixel(3, 3), NAN)
        self.page.open(job="gallery", region="extremes")
        self.page.expect("#display", "+inf × 1", "−inf × 1", "-1e308")
        self.assertEqual([self.page.pixel(0, 2), self.page.pixel(0, 3)], [HIGHEST, LOWEST])
        self.page.open(job="gallery", region="wide")
        self.assertEqual([self.page.pixel(0, 0), self.page.pixel(7, 7)], [LOWEST, HIGHEST])
        self.reads(Keys.RIGHT, f"wide[4, 5] = {2**62 + 37}")
        self.page.open(job="gallery", region="top")
        self.reads(Keys.LEFT, f"top[31] = {2**64 - 32}")

    def test_a_downsampled_picture_says_so(self):
        self.page.open(job="gallery", region="ramp")
        self.page.expect("#display", "Downsampled: 1 value in 5 × 8")
        self.reads(Keys.RIGHT, "ramp[1050, 2056] = 10502056")
        self.page.find(".notes button").click()
        self.page.expect("#display", "Downsampled: 1 value in 3 × 4")

    def test_the_difference_between_two(self):
        self.page.open(job="gallery", region="wide", base="previous")
        self.page.expect("#differences", "gallery@1", "wide 1 of 64 3 [4, 4]")
        self.reads(Keys.LEFT + Keys.RIGHT, "Δ wide[4, 4] = 3")
        self.page.find("#tab-values").click()
        self.page.expect(".values", f"{2**62 + 36} → {2**62 + 39}")

    def test_structs_are_paged_and_their_fields_plotted(self):
        self.page.open(job="zoo", region="particles")
        self.page.expect(".values", "position[1]", '0.5 -0.25 "a,\\"b"')
        self.page.find("[aria-label='Last rows']").send_keys(Keys.ENTER)
        self.page.expect(".values", "19999 19999 19999 19999.5")
        self.assertEqual(self.page.driver.switch_to.active_element.get_attribute("aria-label"), "Last rows")
        Select(self.page.find("#field")).select_by_value("id")
        self.reads(Keys.RIGHT, "particles.id[10001] = 10001")

    def test_names_labels_and_values_stay_text(self):
        self.page.open(job="gallery", region=MARKUP)
        for selector in ("pre", "#region-name", "#regions", "#snapshot-facts"):
            self.page.expect(selector, MARKUP)
        self.assertEqual(self.page.count("main img"), 0)

    def test_where_nans_first_appear_and_what_is_kept(self):
        self.page.open(job="blowup", seq=1)
        self.page.expect("#snapshot-facts", "pinned", "step 10")
        self.page.find("#slider").send_keys(Keys.RIGHT)
        self.page.expect("#snapshot-facts", "step 40")
        self.page.expect("#first-nans", "first appear in @5, step 50")  # which is pruned
        self.assertEqual(self.page.count("#size-chart .first .dot"), 10)
        self.page.find("#first-nans").click()
        self.page.expect("#snapshot-facts", "step 90", "NaNs")
        self.assertNotIn("first NaNs", self.page.text("#snapshot-facts"))
        self.page.find("#find-nan").click()
        self.page.expect(".readout", "field[5, 7] = nan")
        self.assertEqual([self.page.pixel(5, 7), self.page.pixel(4, 7)], [NAN, HIGHEST])

    def test_a_live_job_is_saved_pinned_and_restarted(self):
        for seq in (1, 2):
            job = self.site.start("testjob", "--name", "live", "--pace", "20")
            self.page.open(job="live")
            self.page.expect("#live", "Unsaved work")
            self.page.find("#checkpoint").click()
            self.page.expect("#notice", f"live@{seq} is durable")
            self.page.expect("#snapshot-name", f"live@{seq}")
            job.kill()
            self.page.expect("#job-state", "unfinished")
        self.assertEqual(self.page.count("#size-chart line.launch"), 1)
        for label, pinned in (("Unpin", True), ("Pin", False)):
            self.page.find("#pin").click()
            self.page.expect("#pin", label)
            self.assertEqual(self.site.snapshots("live")[1]["pinned"], pinned)

    def test_the_store_levels_off_with_the_page_open(self):
        def stored():
            return sum(path.stat().st_size for path in (self.site.store / "churn").rglob("*.db"))

        def save_until(step):
            return self.site.start("testjob", "--name", "churn", "--save-every", "1", "--pace", "0", "--no-finish",
                                   "--steps", str(step), CKPT_KEEP="2").wait(4 * PATIENCE)

        self.assertEqual(save_until(10), 0)
        early = stored()
        self.page.open(job="churn", region="cells")
        self.page.find(".plot")
        self.assertEqual(save_until(500), 0)
        self.page.expect("#snapshot-name", "churn@500")
        self.page.find(".plot")
        self.assertEqual([snapshot["seq"] for snapshot in self.site.snapshots("churn")], [499, 500])
        self.assertLessEqual(stored(), 2 * early)
        self.assertGreater(self.page.count("#size-chart .pruned"), 0)
        until(lambda: not holds_pruned_files(self.site.server.pid), "the server to let go of pruned files")

    def test_damaged_and_missing_snapshots(self):
        for steps in ("1", "2"):
            self.site.run("specimen", "walk", steps)
        newest = max((self.site.store / "walk").glob("*2.db"))
        newest.write_bytes(b"damage" * 1000)
        self.page.open(job="walk")
        self.page.expect("#snapshot-problem", "walk@2 cannot be read")
        self.page.expect("#jobs", "1 damaged")
        self.page.find("#slider").send_keys(Keys.HOME)
        self.page.find(".plot")
        self.assertEqual(self.page.text("#snapshot-problem"), "")
        self.page.open(job="blowup", seq=2)
        self.page.expect("#snapshot-problem", "has been removed")
        self.page.open(job="nobody")
        self.page.expect("#job-problem", "has no job 'nobody'")

    def test_an_empty_store_fills_and_its_server_ends(self):
        other = Site(self.addCleanup)
        self.page.load(other.url)
        self.page.expect("#no-jobs", "No job yet")
        other.run("heat", "64", "10")
        self.page.expect("#region-type", "double[64, 64]")
        other.stop()
        self.page.expect("#trouble", "does not answer")

    def test_a_link_through_a_tunnel_asks_for_the_token_and_downloads(self):
        tunnel = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel)
        tunnel.far_end, tunnel.daemon_threads = ("127.0.0.1", self.site.port), True
        threading.Thread(target=tunnel.serve_forever).start()
        self.addCleanup(tunnel.server_close)
        self.addCleanup(tunnel.shutdown)
        self.page.open(job="zoo", region="columns", tab="values")
        self.page.expect(".values", "0 1 3 5 1 2 4 600")
        link = self.page.driver.current_url
        self.assertNotIn(self.site.token, link)
        self.page.load(link.replace(f"127.0.0.1:{self.site.port}", f"localhost:{tunnel.server_address[1]}"))
        self.page.find("#token").send_keys(self.site.url, Keys.ENTER)
        self.page.expect(".values", "0 1 3 5 1 2 4 600")
        self.page.find("#download-npy").click()
        file = self.page.downloads / "zoo@1-columns.npy"
        until(lambda: file.exists() and file.stat().st_size, file)
        self.assertEqual(numpy.load(file).tolist(), [[1, 3, 5], [2, 4, 600]])
        self.assertEqual(self.page.driver.get_cookies(), [])


if __name__ == "__main__":
    unittest.main()
