"""A session in a job of a real Slurm."""

import re

from playwright.async_api import expect

from tests.phone.phone import phone_for


async def test_a_job_from_the_queue_to_its_end(slurm_end, slurm, server, browser):
    async with phone_for(browser, server) as phone:
        page = phone.page
        await phone.open()
        await phone.tap("New session")
        await page.get_by_label("Run on").select_option("far")
        await page.get_by_label("Agent", exact=True).select_option("shell")
        await page.get_by_label("Time").fill("2:00:00")
        await page.get_by_label("Partition").fill("nowhere")
        await phone.tap("Start")
        await expect(page.get_by_text("invalid partition")).to_be_in_viewport()
        await phone.review("provider")
        await page.get_by_label("Partition").fill("closed")
        await phone.tap("Start")

        await phone.shows("PartitionDown")
        [job] = slurm.jobs()
        await phone.tap("Back")
        row = page.locator(".ja-session")
        await expect(row).to_have_text(re.compile(f"Queued.*far:work.*Job {job}.*PartitionDown"))
        await phone.review("queued")

        slurm.run("scontrol", "update", f"job={job}", "partition=main")
        time_left = re.compile(rf"Job {job} · 1 h 5\d min left")
        await expect(row).to_contain_text(time_left)
        await row.tap()
        await expect(page.locator(".ja-job")).to_have_text(time_left)

        slurm.run("scancel", job)
        await phone.shows(f"Job {job} has ended: cancelled.")
        await expect(page.locator(".ja-job")).to_have_count(0)
        await expect(phone.button("Resume")).to_be_enabled()
