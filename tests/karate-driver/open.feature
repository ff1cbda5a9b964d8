@ignore
Feature: Opens the browser for its caller

  Scenario:
    * configure driver = { type: 'chrome', headless: true }
    * configure retry = { count: 60, interval: 1000 }
    * driver '/site/karate/page.html'
    * def heading = locate('h1')
