package main

type learnCommand struct{}
